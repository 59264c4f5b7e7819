import { existsSync, globSync, readdirSync, rmSync, statSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fakeTelegram } from '../../../../test/fakes/telegram.ts';
import { startOpenAI } from '../../../../test/fakes/openai.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { ANN, BOB, BOT, CLUB, fingerprint, from, livedIn, OpenClaw, TELEGRAM } from './openclaw.ts';

const IMPORT = ['import', 'openclaw', '--yes'];
const counts = async (home) =>
  Object.fromEntries(
    (await home.json('history', 'list')).map(({ conversation, messages }) => [conversation, messages]),
  );

test('a dry run shows the plan and imports nothing, and so does a run that nobody confirms', async () => {
  const home = new InProcessHome();
  livedIn(home.userHome);
  const config = home.read('config.yaml');
  const plan = await home.run('import', 'openclaw', '--dry-run', '--yes');
  for (const line of [
    `${ANN} on telegram: THE OWNER`,
    'tides: confined',
    'main: 8 messages',
    'The channel irc',
  ])
    expect(plan).toContain(line);
  expect((await home.try('import', 'openclaw')).code).toBe(1);
  expect(readdirSync(home.dir)).toEqual(['.holder', 'config.yaml', 'state']);
  expect(home.read('config.yaml')).toBe(config);
  expect(await counts(home)).toEqual({});
});

test('everything comes along, the source is untouched, and secrets are only in secrets.env', async () => {
  const home = new InProcessHome();
  const openclaw = livedIn(home.userHome);
  const before = fingerprint(openclaw.dir);
  const { code, stdout, stderr } = await home.try(...IMPORT);
  expect(code, stderr).toBe(0);

  expect(fingerprint(openclaw.dir)).toEqual(before);
  expect(stdout + stderr).not.toContain('marker-of');
  const leaks = globSync('**', { cwd: home.dir }).filter(
    (name) => statSync(join(home.dir, name)).isFile() && home.read(name).includes('marker-of'),
  );
  expect(leaks).toEqual(['secrets.env']);
  expect(home.read('secrets.env')).toMatch(/MOCK_API_KEY='marker-of-mock'.*TIDES_KEY='marker-of-tides'/s);

  expect(await home.json('config', 'get')).toMatchObject({
    model: 'custom-mock/m',
    timeZone: 'Europe/Oslo',
    routes: [{ agent: 'work', channel: 'telegram', chat: CLUB }],
  });
  expect(home.read('agents/main/HEARTBEAT.md')).toBe('- Check the anchor.');
  expect(home.read('agents/main/charts/north/oslo.txt')).toBe('Deep.\n');
  expect(home.read('agents/work/SOUL.md')).toBe('Be brief.\n');
  expect((await home.json('pair', 'list')).map(({ id, role }) => [id, role])).toEqual([
    [ANN, 'owner'],
    [BOB, 'guest'],
    [CLUB, 'group'],
  ]);
  expect(await home.json('job', 'list')).toMatchObject([
    { input: { replyTo: { channel: 'telegram', chat: ANN } } },
    { id: 'heartbeat:main' },
  ]);
  expect(await home.json('history', 'search', 'lighthouse')).toMatchObject([
    { role: 'tool', at: '2026-05-01T08:00:02Z' },
  ]);

  const recalled = JSON.stringify(await home.json('memory', 'search', 'sextant walrus quinces regatta'));
  expect(recalled.match(/sextant|walrus|quinces|regatta/gi).toSorted()).toEqual(['sextant', 'walrus']);
});

test('a second run adds nothing, not even what was removed since, and a later one adds only what is new', async () => {
  const home = new InProcessHome();
  const openclaw = livedIn(home.userHome);
  await home.run(...IMPORT);
  await home.run('pair', 'revoke', 'telegram', BOB);
  await home.run('job', 'remove', (await home.json('job', 'list'))[0].id);
  rmSync(join(home.workspace, 'charts'), { recursive: true });
  home.write('secrets.env', home.read('secrets.env').replace(BOT, '7000000001:a-new-token'));
  home.write('agents/main/SOUL.md', 'My own soul.');
  expect(await home.run(...IMPORT)).toMatch(/^There is nothing new/);

  openclaw.session('agent:main:main', [from(ANN, 'A week later.')], 'later');
  openclaw.write('workspace/SOUL.md', 'A newer soul.');
  openclaw.write('workspace/MEMORY.md', '- A newer fact.');
  expect(await home.run(...IMPORT)).toContain('main: 1 message\n');
  expect(await counts(home)).toMatchObject({ 'main/openclaw/owner': 7 });
  expect(
    ['SOUL.md', 'from-openclaw/SOUL.md', 'MEMORY.md'].map((name) => home.read(`agents/main/${name}`)),
  ).toEqual(['My own soul.', 'A newer soul.', '- A newer fact.']);
});

test("the user's own files, settings, secrets, channel and people stay as they are", async () => {
  const home = new InProcessHome({
    model: 'ollama/mine',
    channels: { telegram: { apiRoot: 'http://127.0.0.1:9' } },
  });
  livedIn(home.userHome);
  await home.run('agent', 'new', 'main');
  await home.run('pair', 'add', 'telegram', BOB, '--owner');
  const own = {
    'agents/main/MEMORY.md': '- Mine.',
    'agents/main/charts/mine.txt': 'Mine.',
    'skills/tides/SKILL.md': 'Mine.',
  };
  for (const [path, text] of Object.entries(own)) home.write(path, text);
  home.write('secrets.env', 'TELEGRAM_BOT_TOKEN=1:my-own-bot\n');

  expect(await home.run(...IMPORT)).toMatch(
    /model "custom-mock\/m": your own setting stays.*tides: another skill/s,
  );
  for (const [path, text] of Object.entries(own)) expect(home.read(path)).toBe(text);
  expect(home.read('secrets.env')).toMatch(/^TELEGRAM_BOT_TOKEN=1:my-own-bot\n/);
  expect(await home.json('config', 'get')).toMatchObject({
    model: 'ollama/mine',
    channels: { 'telegram-openclaw': { tokenEnv: 'TELEGRAM_BOT_TOKEN_OPENCLAW' } },
  });
  expect((await home.json('pair', 'list'))[0]).toMatchObject({ channel: 'telegram', id: BOB, role: 'owner' });
  expect(home.read('agents/main/SOUL.md')).toContain('harbour pilot');
  expect(home.read('agents/main/memories/from-openclaw/MEMORY.md')).toContain('Petrel');
  expect(home.read('agents/main/from-openclaw/charts/north/oslo.txt')).toBe('Deep.\n');
  expect(await home.run(...IMPORT)).toMatch(/^There is nothing new/);
});

test('a step that fails is named, the rest is imported, and the next run does what is missing', async () => {
  const home = new InProcessHome();
  livedIn(home.userHome);
  const obstacle = join(home.dir, 'skills');
  symlinkSync('/nowhere/at/all', obstacle);
  const { code, stderr } = await home.try(...IMPORT);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Failed: tides.*1 step failed/s)]);
  unlinkSync(obstacle);
  expect(await home.run(...IMPORT)).toMatch(/will add:\n\nSkills\n {2}tides(.+\n)+\nDoes not/);
});

test('runs that are killed are completed by the next, with every message once', async () => {
  const home = new InProcessHome();
  const openclaw = livedIn(home.userHome);
  openclaw.session(
    'agent:main:main',
    Array.from({ length: 3000 }, (_, n) => from(ANN, `Entry ${n}. `.repeat(60))),
    'long',
  );
  const sizeOf = (name) => statSync(join(home.dir, 'state', name), { throwIfNoEntry: false })?.size;
  for (const isFarEnough of [
    () => existsSync(join(home.workspace, 'MEMORY.md')),
    () => ['claw.sqlite', 'claw.sqlite-wal'].some((name) => sizeOf(name) > 1_500_000),
  ]) {
    const { process: child, done } = home.start(IMPORT);
    await expect.poll(isFarEnough, { interval: 1 }).toBe(true);
    child.kill('SIGKILL');
    await done;
  }
  await home.run(...IMPORT);
  expect(await counts(home)).toMatchObject({ 'main/openclaw/owner': 3006 });
  expect(await home.json('job', 'list')).toHaveLength(2);
  expect(
    globSync(['**/from-openclaw', 'state/plugins/import-openclaw/cache/copies/*'], { cwd: home.dir }),
  ).toEqual([]);
});

test('a running gateway takes up the import: the owner and the guest are answered, and nothing old runs', async () => {
  const [telegram, model] = [await fakeTelegram(), await startOpenAI({ apiKey: 'marker-of-mock' })];
  onTestFinished(() => telegram.close());
  onTestFinished(() => model.close());
  const [ann, bob] = [telegram.user('Ann'), telegram.user('Bob')];
  const home = new InProcessHome();
  livedIn(home.userHome, { modelUrl: model.url, apiRoot: telegram.url, botToken: telegram.token });
  await home.gateway();
  await home.run(...IMPORT);

  model.script([['memory', { action: 'add', text: 'The dinghy is called Tern.', target: 'memory' }]]);
  await ann.ask('The dinghy is called Tern.');
  await bob.ask('Hello');
  const [first, , last] = model.requests.map((request) => JSON.stringify(request.messages));
  expect(model.requests).toHaveLength(3);
  expect(first).toMatch(/harbour pilot.*Petrel/);
  expect(first).not.toMatch(/walrus|mooring/);
  expect(last).not.toMatch(/Petrel|walrus/);
  expect(home.read('agents/main/MEMORY.md')).toContain('Tern');
  expect(existsSync(join(home.workspace, 'ran'))).toBe(false);
});

test('it warns while OpenClaw runs with the same bot, and so does the check', async () => {
  const home = new InProcessHome();
  const telegram = await fakeTelegram();
  onTestFinished(() => telegram.close());
  const openclaw = new OpenClaw(home.userHome, {
    channels: { telegram: { botToken: telegram.token, apiRoot: telegram.url } },
  });
  const lock = (content) => openclaw.write(`tmp/openclaw-${process.getuid()}/gateway.state.lock`, content);
  lock({ pid: process.pid });
  expect((await home.try(...IMPORT)).stderr).toMatch(
    /still running.*messages on telegram.*openclaw gateway stop/,
  );
  expect((await home.try('doctor')).stdout).toContain('OpenClaw is running with the same bot');

  lock({ pid: 2 ** 22 + 1 });
  expect((await home.try(...IMPORT)).stderr).not.toContain('still running');
  expect((await home.try('doctor')).stdout).not.toContain('OpenClaw');
});

test.for([
  ['no home', () => undefined, ['nowhere'], /no openclaw.json in .*nowhere/],
  [
    'broken JSON5',
    (oc) => oc.write('openclaw.json', '{ token: "marker-of-a-key" oops }'),
    [],
    /openclaw.json cannot be read .*1:28/,
  ],
  [
    'a missing include',
    (oc) => oc.write('openclaw.json', { $include: 'gone.json' }),
    [],
    /gone.json, which is not there/,
  ],
  [
    'a circle of includes',
    (oc) => oc.write('openclaw.json', { a: { $include: 'openclaw.json' } }),
    [],
    /in turn/,
  ],
  [
    'an include from outside',
    (oc) => oc.write('openclaw.json', { $include: '../.claw/config.yaml' }),
    [],
    /outside/,
  ],
  [
    'a value of the wrong form',
    (oc) => oc.write('openclaw.json', { bindings: 5 }),
    [],
    /openclaw doctor --fix/,
  ],
  [
    'a damaged database',
    (oc) => oc.write('state/openclaw.sqlite', 'x'.repeat(999)),
    [],
    /openclaw.sqlite cannot be read/,
  ],
  ['an owner without a channel', () => undefined, ['--owner', '42'], /such as telegram:/],
] as const)('%s is refused with the cause, before anything changes', async ([, spoil, args, cause]) => {
  const home = new InProcessHome();
  spoil(new OpenClaw(home.userHome, TELEGRAM));
  const { code, stderr } = await home.try(...IMPORT, ...args);
  expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
  expect(stderr).not.toContain('marker-of');
  expect(existsSync(home.workspace)).toBe(false);
});
