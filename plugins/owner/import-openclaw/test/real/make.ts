// Has the real OpenClaw make a home and live in it for a while, against fakes on loopback.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { zipSync } from 'fflate';
import { launcher, until } from '../../../../../test/bench/processes.ts';
import { openClaw, PORT } from '../../../../../test/bench/subjects.ts';

const skill = (name, more = '') =>
  `---\nname: ${name}\ndescription: Helps with ${name}.\n${more}---\nDo it well.\n`;

/** As much of ClawHub as `openclaw skills install --version` asks for. */
async function startHub() {
  const needs = 'metadata: {"openclaw": {"requires": {"env": ["TIDES_KEY"]}, "primaryEnv": "TIDES_KEY"}}\n';
  async function answer(request, response) {
    if (request.url.includes('/download'))
      return response.end(zipSync({ 'SKILL.md': Buffer.from(skill('tides', needs)) }));
    const items = request.method === 'POST' && JSON.parse(await text(request)).items;
    const verdict = ({ slug, version }) => ({
      ok: true,
      decision: 'pass',
      reasons: [],
      slug,
      version,
      requestedSlug: slug,
      requestedVersion: version,
      requestedOwnerHandle: 'ada',
      publisherHandle: 'ada',
      overview: 'Fine.',
      securityAuditUrl: `${url}/audit`,
      security: { status: 'clean', passed: true },
    });
    const page = { skill: { slug: 'tides' }, latestVersion: { version: '1.0.0' }, owner: { handle: 'ada' } };
    return response.end(JSON.stringify(items ? { items: items.map(verdict) } : page));
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return url;
}

/** Returns with OpenClaw's gateway running. */
export async function makeHome(peers, home, { model, telegram, ann, bob, club }) {
  const write = (path, content) => {
    mkdirSync(dirname(join(home, '.openclaw', path)), { recursive: true });
    writeFileSync(join(home, '.openclaw', path), content, { mode: 0o600 });
  };
  const fakes = {
    modelUrl: model.url,
    telegram: { url: telegram.url, token: telegram.token, owner: ann.id },
  };
  const installed = await (await openClaw(peers).setUp(home, fakes)).gateway();
  const entry = join(peers, 'openclaw/node_modules/openclaw/openclaw.mjs');
  const env = { OPENCLAW_NO_AUTO_UPDATE: '1', DO_NOT_TRACK: '1', OPENCLAW_CLAWHUB_URL: await startHub() };
  const { run } = launcher(entry, home, env);
  const piped = (input, ...args) =>
    execFileSync(process.execPath, [entry, ...args], {
      input,
      env: { ...env, HOME: home, PATH: process.env.PATH },
    });

  await run(
    'agents',
    'add',
    'work',
    '--non-interactive',
    '--workspace',
    join(home, '.openclaw/workspace-work'),
  );
  await run('skills', 'install', '@ada/tides', '--version', '1.0.0', '--agent', 'main');
  piped(
    'sk-or-marker-profile',
    'models',
    'auth',
    'paste-api-key',
    '--provider',
    'openrouter',
    '--agent',
    'main',
  );
  piped('marker-from-the-store', 'secrets', 'store', 'set', 'SPARE_KEY', '--kind', 'secret');
  write('workspace/skills/packing/SKILL.md', skill('packing'));
  write('workspace/MEMORY.md', '- The boat is called Petrel.\n'.repeat(200));
  write('workspace/memory/2026-05-01.md', '- Bought a sextant in Bergen.\n');
  appendFileSync(join(home, '.openclaw/workspace/USER.md'), '\n- Ann sails.\n');
  write('workspace/long.txt', 'A line about the harbour.\n'.repeat(900));
  write('.env', 'DOCS_TOKEN=marker-from-dotenv\n');
  write(
    'mcp.json5',
    `{ servers: { // Included.
    docs: { url: 'http://127.0.0.1:9/mcp', transport: 'streamable-http', enabled: false, headers: { Authorization: 'Bearer \${DOCS_TOKEN}' } },
    files: { command: 'true', args: ['--root', '/srv'], env: { FILES_KEY: 'marker-of-mcp' } },
  } }`,
  );

  const config = JSON.parse(readFileSync(join(home, '.openclaw/openclaw.json'), 'utf8'));
  const { mock } = config.models.providers;
  config.models.providers.spare = {
    ...mock,
    apiKey: { source: 'store', provider: 'default', id: 'SPARE_KEY' },
  };
  config.agents.defaults.model.fallbacks = ['spare/mock-1', 'openrouter/qwen/qwen3-32b'];
  config.agents.defaults.userTimezone = 'Europe/Oslo';
  config.agents.entries.work.model = 'spare/mock-1';
  Object.assign(config.channels.telegram, {
    groupPolicy: 'open',
    groups: { [club.id]: { requireMention: false } },
  });
  config.channels.discord = { enabled: false, token: 'marker-of-discord' };
  config.channels.irc = { enabled: false, host: '127.0.0.1', nick: 'claw' };
  config.bindings = [
    { agentId: 'main', match: { channel: 'telegram' } },
    { agentId: 'work', match: { channel: 'telegram', peer: { kind: 'group', id: String(club.id) } } },
  ];
  config.skills.entries = { tides: { apiKey: 'marker-of-tides' } };
  write(
    'openclaw.json',
    `// By hand.\n${JSON.stringify({ ...config, mcp: { $include: './mcp.json5' } }, undefined, 2)}`,
  );

  const gateway = installed.start();
  process.on('exit', () => gateway.kill());
  await until(
    () =>
      fetch(`http://127.0.0.1:${PORT}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    500,
  );
  const talk = async (chat, words, said?) => {
    const answer = `Noted, ${chat.sent.length}.`;
    model.always(answer);
    chat.say(words, said);
    await until(() => chat.texts.some((each) => each.includes(answer)), 100);
  };
  model.script([['read', { path: 'long.txt' }]]);
  await talk(ann, 'My locker code is walrus.');
  const [code] = /\b[A-Z\d]{8}\b/.exec((await bob.ask('Hello?')).text);
  await run('pairing', 'approve', 'telegram', code);
  await talk(bob, 'I am Bob and I like quinces.');
  await talk(club, 'The regatta is on Sunday.', { from: bob });
  await ann.ask('/new');
  await talk(ann, 'Now about the mooring.');
  await run('agent', '--agent', 'work', '--message', 'Draft the invoice for Tromsø.');

  const to = (chat) => ['--announce', '--channel', 'telegram', '--to', String(chat.id)];
  const job = (name, ...flags) => run('cron', 'add', '--name', name, '--agent', 'main', ...flags);
  await job(
    'Brief',
    '--cron',
    '0 7 * * 1-5',
    '--tz',
    'Europe/Oslo',
    '--session',
    'isolated',
    '--message',
    'Sum up.',
    ...to(ann),
  );
  await job('Dentist', '--at', '90d', '--session', 'main', '--system-event', 'The dentist.');
  await job(
    'Club',
    '--every',
    '7d',
    '--session',
    'isolated',
    '--message',
    'Post the wind.',
    '--tools',
    'web_fetch',
    ...to(club),
  );
  await job('Disk', '--every', '1d', '--command', 'df -h', '--disabled');
  await job('Build', '--on-exit', 'sleep 9999', '--session', 'isolated', '--message', 'Look.', '--disabled');
  const { jobs } = JSON.parse(/^\{.*^\}/ms.exec(await run('cron', 'list', '--all', '--json'))[0]);
  const beat = jobs.find(({ payload }) => payload.kind === 'heartbeat');
  await run('cron', 'scratch', beat.id, '--set', '- Check the anchor alarm.');
  return gateway;
}
