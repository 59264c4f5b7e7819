import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fakeDiscord } from '../../../../test/fakes/discord.ts';
import { fakeSlack } from '../../../../test/fakes/slack.ts';
import { fakeTelegram } from '../../../../test/fakes/telegram.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { needsSandbox, put } from '../../../../test/support/sandbox.ts';

needsSandbox();
const noPython = !process.env.CI && spawnSync('python3', ['-V']).status !== 0;

async function start() {
  const telegram = await fakeTelegram();
  onTestFinished(() => telegram.close());
  const channels = { telegram: { apiRoot: telegram.url } };
  const { home, model } = await homeWithModel({ channels }, undefined, InProcessHome);
  home.env.TELEGRAM_BOT_TOKEN = telegram.token;
  const ann = telegram.user('Ann');
  await home.run('pair', 'add', 'telegram', String(ann.id), '--owner');
  return { home, model, ann };
}

test.skipIf(noPython).each([
  [
    'py',
    'in',
    '.claw/agents/main',
    '    return {',
    'answer = infer("Name?", "", {"type": "string"}); send(answer); write_brief(answer)',
  ],
  [
    'ts',
    'outside',
    'bin',
    '  return {',
    "const answer = infer('Name?', '', { type: 'string' }); send(answer); writeBrief(answer);",
  ],
])(
  'the .%s skeleton infers, sends and writes its part of the brief %s the sandbox',
  async (extension, _, folder, last, work) => {
    const { home, model, ann } = await start();
    const file = join(home.userHome, folder, `job.${extension}`);
    await home.run('script', 'new', file);
    expect((await home.try('script', 'new', file)).stderr).toContain('exists already');
    writeFileSync(file, readFileSync(file, 'utf8').replace(`\n${last}`, `\n    ${work}$&`));

    await home.run(
      'job',
      'add',
      '--id',
      'job',
      '--every',
      '1d',
      '--command',
      `${extension === 'py' ? 'python3' : 'node'} ${file}`,
    );
    model.script('"Zoë"');
    await home.run('job', 'run', 'job');
    expect(ann.texts).toEqual(['Zoë']);
    expect(await home.run('brief')).toMatch(/\*\*main\*\*\n\nZoë$/);
  },
);

test('check runs each script in an empty home, passes a reported error, and names every breach', async () => {
  const { home, model, ann } = await start();
  const scripts = {
    'asks.sh': 'claw send Hello; claw infer Hello; exit 0',
    'chatty.sh': `echo '{"status":"ok"}'; echo Done.`,
    'exits.sh': `echo '{"status":"error","error":"No login"}'; exit 3`,
    'home.sh': `set -e; touch ~/litter "$CLAW_WORKSPACE/litter"; echo noise >&2; printf '{"status":"ok"}\\r\\n\\n'`,
    'status.sh': `echo '{"status":"fine"}'`,
    '_library.sh': 'exit 1',
    'notes.txt': '',
  };
  for (const [name, code] of Object.entries(scripts)) put(join(home.userHome, 'fix/scripts', name), code);
  await home.run('script', 'new', 'fix/scripts/new.ts');

  const { code, stdout } = await home.try('script', 'check', 'fix');
  expect(code).toBe(1);
  expect(stdout.trim().split('\n')).toEqual([
    '✓ fix/scripts/asks.sh: ok',
    expect.stringMatching(/^✗ .*chatty.sh.* it was `Done.`/),
    expect.stringMatching(/^✗ .*exits.sh.*No login.*exited with 3/),
    '✓ fix/scripts/home.sh: ok',
    '✓ fix/scripts/new.ts: ok',
    expect.stringMatching(/^✗ .*status.sh.* ok, degraded or error/),
    'Checked 6 scripts: 3 broke the contract.',
  ]);
  expect([model.requests, ann.texts]).toEqual([[], []]);
  expect(readdirSync(home.userHome, { recursive: true }).join()).not.toContain('litter');

  put(join(home.userHome, 'fix/manifest.json'), '\uFEFF{"scripts":["scripts/home.sh","scripts/gone.py"]}');
  expect(JSON.parse((await home.try('script', 'check', '.', '--json')).stdout)).toMatchObject([
    { script: 'fix/scripts/home.sh', conforms: true },
    { script: 'fix/scripts/gone.py', conforms: false },
  ]);

  // A deploy takes comments and trailing commas too.
  put(join(home.userHome, 'fix/manifest.json'), '{\n// Mine.\n"scripts": ["scripts/home.sh",],\n}');
  expect(await home.json('script', 'check', 'fix')).toMatchObject([
    { script: 'fix/scripts/home.sh', conforms: true },
  ]);
});

test("check gives a script its agent's state and an answer from the model, and does not tick one that died", async () => {
  const { home, model } = await start();
  const dir = join(home.userHome, 'agents/fix');
  const manifest = {
    scripts: ['scripts/works.sh', 'scripts/dies.sh'],
    state_files: [{ path: 'data/list.json', seed_if_absent: ['tea'] }],
  };
  put(join(dir, 'manifest.json'), JSON.stringify(manifest));
  const work = `claw infer Urgent? --schema '{"type":"boolean"}' < "$CLAW_WORKSPACE/data/list.json" | grep -q '"data":true'`;
  put(
    join(dir, 'scripts/works.sh'),
    `set -e; ${work}; echo '{"status":"degraded","alert":"It got through"}'`,
  );
  put(join(dir, 'scripts/dies.sh'), `echo '{"status":"error","error":"No login"}'`);

  expect((await home.run('script', 'check', 'agents')).split('\n')).toEqual([
    '✓ agents/fix/scripts/works.sh: degraded (It got through)',
    expect.stringMatching(/^! .*dies.sh.*No login/),
    expect.stringContaining('1 reported an error, so the work after that was not checked'),
  ]);
  expect(model.requests).toEqual([]);
});

test('send delivers with no gateway, and a message that could not go is kept for the next', async () => {
  const { home, ann } = await start();
  const { TELEGRAM_BOT_TOKEN } = home.env;
  home.env.TELEGRAM_BOT_TOKEN = '';
  expect((await home.try('send', 'One.')).stderr).toMatch(
    /waiting in the outbox.*TELEGRAM_BOT_TOKEN is not set/,
  );
  Object.assign(home.env, { TELEGRAM_BOT_TOKEN });
  expect(await home.run('send', 'Two.')).toBe('');
  expect(ann.texts).toEqual(['One.', 'Two.']);
});

test('Slack and Discord deliver with no gateway, and open no connection to receive', async () => {
  const [slack, discord] = await Promise.all([fakeSlack(), fakeDiscord()]);
  const ann = discord.user('Ann');
  const home = new InProcessHome({
    channels: { slack: { apiRoot: slack.url }, discord: { apiRoot: discord.url } },
  });
  Object.assign(home.env, slack.secrets, { DISCORD_BOT_TOKEN: discord.token });
  await home.run('pair', 'add', 'slack', 'UANN', '--owner', '--chat', 'DANN');
  await home.run('pair', 'add', 'discord', ann.user.id, '--owner', '--chat', ann.id);
  for (const channel of ['slack', 'discord']) await home.run('send', '--channel', channel, 'Done.');
  expect([slack.texts(), ann.texts]).toEqual([['Done.'], ['Done.']]);
  expect([slack.sockets.size, discord.gateway.session]).toEqual([0, undefined]);
});
