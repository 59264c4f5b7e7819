// What the owner set up before the gateway first ran: the config, packages, grants and a fleet.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { orders, RELEASE, USER_HOME } from '../surroundings.ts';
import { write } from './release.ts';

const SECRETS = {
  TELEGRAM_BOT_TOKEN: '7000000001:AAF-first-token-of-the-fake-telegram',
  DOOR_TOKEN: 'made-up-door-token',
  BUILD_SECRET: 'made-up-build-secret',
  DISK_KEY: 'made-up-disk-key',
  TIDES_API_KEY: 'made-up-tides-key',
};

export function configure({ model, telegram }) {
  const config = {
    version: 1,
    model: 'custom/test',
    providers: { custom: { baseUrl: model.url } },
    timeZone: 'Europe/Lisbon',
    gateway: { port: 0 },
    heartbeatBody: 'Beat now.',
    channels: { telegram: { apiRoot: telegram.url } },
    hooks: [
      { on: 'reply', command: 'sh ~/scripts/note-reply.sh' },
      { on: 'start', agent: 'main', prompt: orders(['read', { path: 'on-start.txt' }]) },
    ],
    webhooks: {
      door: {
        tokenEnv: 'DOOR_TOKEN',
        prompt: orders(['message', { text: 'Someone is at the door.', channel: 'my-channel' }]),
      },
      builds: { signingSecretEnv: 'BUILD_SECRET', prompt: 'Tell me about failed builds.' },
    },
  };
  write('.claw/config.yaml', stringify(config));
  const lines = Object.entries(SECRETS).map(([name, value]) => `${name}=${value}\n`);
  write('.claw/secrets.env', lines.join(''), 0o600);
  write('.claw/agents/main/on-start.txt', 'The gateway is up.\n');
  write('scripts/note-reply.sh', `cat >> "$HOME/replies.jsonl"\necho '{"status":"ok"}'\n`);
}

function writeSkill(name, metadata, body) {
  const head = stringify({ name, description: `Knows about ${name}.`, metadata });
  write(`source/${name}/SKILL.md`, `---\n${head}---\n${body}\n`);
}

/** Publishes three skills and the three plugins, and installs all but one skill. Resolves to the publisher's token. */
export async function installPackages(claw, { site, chat }, registry) {
  const token = await claw.run('registry', 'token', 'ann');
  await claw.run('login', '--registry', registry, '--token', token);

  const needs = { 'claw-tools': 'shell', 'claw-secrets': 'TIDES_API_KEY' };
  writeSkill('tides', { version: '1.0.0', ...needs }, 'Ask the tide table with curl.');
  writeSkill('recipes', { version: '1.0.0' }, 'Always salt the water first.');
  writeSkill('weather', { version: '1.0.0' }, 'Look out of the window.');
  for (const name of ['tides', 'recipes', 'weather']) await claw.run('skill', 'publish', `source/${name}`);
  for (const name of ['tides', 'recipes']) await claw.run('skill', 'install', name, '--yes');
  await claw.run('skill', 'grant', 'tides', '--host', site.host, '--yes');
  await claw.run('skill', 'trust', 'recipes', '--yes');

  await claw.run('plugin', 'disable', 'memory');
  for (const kind of ['tool', 'channel', 'memory']) {
    await claw.run('plugin', 'new', `source/my-${kind}`, '--kind', kind);
    await claw.run('plugin', 'publish', `source/my-${kind}`);
    await claw.run('plugin', 'install', `my-${kind}`, '--yes');
  }
  await claw.run('ask', orders(['memory', { action: 'add', text: 'The bicycle lock opens with 2580.' }]));
  await claw.run('plugin', 'disable', 'my-memory');
  await claw.run('plugin', 'enable', 'memory');
  await claw.run('channel', 'add', 'my-channel', '--folder', chat.folder, '--owner', 'me');
  return token;
}

export async function grant(claw, { site }, port) {
  write('project/plan.txt', 'Paint the shed.\n');
  write('library/book.txt', 'Call me Ishmael.\n');
  write('.gitconfig', '[user]\nname = Ann\nemail = ann@example.com\n');
  const grants = ['--folder', 'project', '--read', 'library', '--host', site.host, '--port', port];
  await claw.run('grant', 'add', ...grants, '--command', 'printenv HOME', '--developer');
}

export async function deployFleet(claw) {
  cpSync(join(RELEASE, 'docs/example-fleet'), join(USER_HOME, 'fleet'), { recursive: true });
  await claw.run('deploy', 'fleet', '--all');
  await claw.run('config', 'set', 'morningBrief.at', '07:00');
  await claw.run('cron', 'sync');
}
