import { globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Home, homeWithModel } from '../../test/support/home.ts';
import { InProcessHome } from '../../test/support/in-process.ts';
import { callTools } from '../../test/support/script.ts';

describe('config', () => {
  test('a setting is described with its plugin, schema, default and value, and a section lists its settings', async () => {
    const home = new InProcessHome({
      agents: { work: { timeoutSeconds: 60 } },
      channels: { 'telegram-work': { tokenEnv: 'WORK_BOT' } },
    });
    expect(await home.json('config', 'describe', 'gateway.port')).toMatchObject([
      {
        key: 'gateway.port',
        plugin: 'http',
        schema: { type: 'integer' },
        default: 7420,
        value: 0,
        namesSecret: false,
      },
    ]);
    expect(await home.json('config', 'describe')).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ key: 'agents.work.timeoutSeconds', value: 60 }),
        expect.objectContaining({ key: 'keptSnapshotsMiB', plugin: 'claw', default: 1024 }),
        expect.objectContaining({
          key: 'channels.telegram-work.tokenEnv',
          plugin: 'channel-telegram',
          value: 'WORK_BOT',
          namesSecret: true,
        }),
      ]),
    );
    expect((await home.try('config', 'describe', 'gateway.prot')).stderr).toContain(
      'The nearest is "gateway.port"',
    );
  });

  test('edits keep comments, and text stays text', async () => {
    const home = new InProcessHome();
    home.write('config.yaml', '\uFEFF# Mine\r\ntimeoutSeconds: 60 # a minute\r\nagents:\r\n');
    await home.run('config', 'set', 'timeoutSeconds', '90');
    await home.run('config', 'set', 'errorMessage', 'Oops: # no');
    await home.run('config', 'set', 'agents.work.resetTriggers', '[/a, /b]');

    expect(home.read('config.yaml')).toMatch(/^# Mine\ntimeoutSeconds: 90 # a minute\n/);
    expect(await home.json('config', 'get')).toEqual({
      version: 1,
      timeoutSeconds: 90,
      errorMessage: 'Oops: # no',
      agents: { work: { resetTriggers: ['/a', '/b'] } },
    });
    await home.run('config', 'unset', 'timeoutSeconds');
    expect(await home.run('config', 'get', 'timeoutSeconds')).toBe('1800');
  });

  test('an unknown key is named with its file and the nearest key, and claw still runs', async () => {
    const { home } = await homeWithModel({ agents: { main: { timeoutSecs: 5 } } });
    const warning = `${home.dir}/config.yaml: "agents.main.timeoutSecs" is not a setting. The nearest is "agents.main.timeoutSeconds".`;
    expect(await home.try('ask', 'hi')).toEqual({ code: 0, stdout: 'ok\n', stderr: `claw: ${warning}\n` });
    expect(await home.try('config', 'check')).toMatchObject({ code: 1, stderr: `${warning}\n` });
    await home.run('config', 'unset', 'agents.main.timeoutSecs');
    await home.run('config', 'check');
  });

  test.each([
    [['modle', 'x'], 'The nearest is "model"'],
    [['timeoutSeconds', 'soon'], 'timeoutSeconds must be number'],
    [['timeZone', 'Nowhere/Land'], 'timeZone must be an IANA time zone'],
    [['agents.work.timeZone', 'Paris'], 'agents.work.timeZone must be an IANA time zone'],
    [['version', '2'], 'version must be'],
    [['sandbox', 'maybe'], 'sandbox must be one of on, ask, off'],
    [['providers.openai.apiKeyEnv', 'sk-pasted-key'], 'providers.openai.apiKeyEnv must be the name'],
  ])('a bad change is refused and nothing is written: %s', async (args, message) => {
    const home = new Home();
    const before = home.read('config.yaml');
    const { code, stderr } = await home.try('config', 'set', ...args);
    expect([code, home.read('config.yaml')]).toEqual([1, before]);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain('sk-pasted');
  });

  test.each([
    ['model: [oops\n', /config\.yaml: .* at line \d/],
    ['model: a/b\nmodel: c/d\n', /config\.yaml: Map keys must be unique at line 2/],
    [
      'plugins:\n  tool-shell:\n    enabled: never\n',
      /config\.yaml: plugins.tool-shell.enabled must be boolean/,
    ],
    ['- a list\n', /config\.yaml: expected lines of "key: value"/],
    ['version: 2\n', /config\.yaml: this claw reads "version: 1"/],
    ['timeoutSeconds: soon\n', /config\.yaml: timeoutSeconds must be number/],
  ])('a bad file is named with its fault, and help still works: %j', async (text, message) => {
    const home = new Home();
    home.write('config.yaml', text);
    expect(await home.try('ask', 'hi')).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect(await home.run('--help')).toContain('Usage: claw');
  });

  test("--config picks another profile, and is refused while another one's gateway runs", async () => {
    const { home, model } = await homeWithModel();
    const other = home.write('other.yaml', home.read('config.yaml').replace('custom/test', 'custom/other'));
    await home.run('ask', 'hi', '--config', other);
    expect(model.requests[0].model).toBe('other');
    expect((await home.try('--config', 'typo.yaml', 'ask', 'hi')).stderr).toContain(
      'typo.yaml does not exist',
    );

    await home.gateway();
    expect((await home.try('--config', other, 'ask', 'hi')).stderr).toContain('is using this home with');
  });
});

test('settings and secrets that are set at the same time are all kept', async () => {
  const home = new Home();
  const names = ['A', 'B', 'C', 'D', 'E', 'F'];
  await Promise.all(
    names.flatMap((name) => [
      home.run('config', 'set', `toolEmoji.${name}`, 'x'),
      home.start(['secret', 'set', name], { input: 'value' }).done,
    ]),
  );
  expect(Object.keys(await home.json('config', 'get', 'toolEmoji')).toSorted()).toEqual(names);
  expect(await home.json('secret', 'list')).toEqual(names.map((name) => ({ name })));
});

test('a home that is a file, and a damaged database, are named in one line', async () => {
  const home = new Home();
  const env = { CLAW_HOME: home.write('file', '') };
  expect((await home.start(['receipts'], { env }).done).stderr).toMatch(
    /^claw: .*not a directory.*file.*\n$/,
  );
  home.write('state/claw.sqlite', 'Not a database at all.');
  expect((await home.try('receipts')).stderr).toMatch(/^claw: .*claw\.sqlite.*Restore.*\n$/);
});

describe('secrets', () => {
  test('a file whose lines end in a lone CR is read like any other', async () => {
    const home = new Home();
    home.write('secrets.env', '# mine\rA=1\rB=2\r');
    expect(await home.json('secret', 'list')).toEqual([{ name: 'A' }, { name: 'B' }]);
  });

  test('any value survives the file, beside what was written by hand', async () => {
    const home = new Home();
    home.write('secrets.env', '\uFEFF# mine\r\nexport OLD="two\r\nlines"\r\nKEY=stale');
    const dump = { description: 'x', example: 'x', local: true };
    await home.install(
      'dump',
      { secrets: ['KEY', 'OLD'], contributes: { cli: { dump } } },
      `export default (ctx) => ctx.add('cli', 'dump', ({ print }) => print(JSON.stringify(['KEY', 'OLD'].map((name) => ctx.secrets.get(name)))));`,
    );
    for (const value of ['plain', `a#b 'c' $d`, 'say "hi"\\n', 'first\nsecond']) {
      expect((await home.start(['secret', 'set', 'KEY'], { input: `${value}\n` }).done).code).toBe(0);
      expect(JSON.parse(await home.run('dump'))).toEqual([value, 'two\nlines']);
    }
    await home.run('secret', 'remove', 'OLD');
    expect(await home.json('secret', 'list')).toEqual([{ name: 'KEY' }]);
    expect(home.read('secrets.env')).toMatch(/^# mine\n/);
    expect(statSync(join(home.dir, 'secrets.env')).mode & 0o777).toBe(0o600);
  });

  test('a value reaches no prompt, chat, log or stored message', async () => {
    const [stored, key] = ['stored-marker-123', 'environment-marker-456'];
    const { home, model } = await homeWithModel({}, { apiKey: key });
    home.configure({ providers: { custom: { baseUrl: model.url, apiKeyEnv: 'MY_KEY' } } });
    home.env.MY_KEY = key;
    home.write('secrets.env', `TOKEN=${stored}`);
    home.write('agents/main/TOOLS.md', `The token is ${stored}`);
    home.write('agents/main/notes.txt', `${stored} ${key}`);

    expect(await callTools(home, model, ['read', { path: 'notes.txt' }])).toEqual([
      '[secret TOKEN] [secret MY_KEY]',
    ]);
    model.script({ status: 400, error: `Bad key ${key}` });
    const failed = await home.try('ask', `Is ${stored} right?`);

    const state = globSync(join(home.dir, 'state/claw.{sqlite,log}*')).map((file) =>
      readFileSync(file, 'latin1'),
    );
    expect(state).toHaveLength(2);
    expect(JSON.stringify([model.requests, failed, state])).not.toMatch(/-marker-/);
  });
});

test('every command has help with an example', async () => {
  const home = new InProcessHome();
  const visit = async (words) => {
    const help = await home.run(...words, '--help');
    expect(help, words.join(' ')).toMatch(/\nExample:\n {2}.*claw/);
    const children = Array.from(
      help
        .split('Commands:\n')[1]
        ?.split('\n\n')[0]
        .matchAll(/^ {2}([a-z-]+)/gm) ?? [],
    );
    const names = children.map(([, name]) => name).filter((name) => name !== 'help');
    // The commands of one group share their code, so the first stands for the rest.
    for (const name of words.length === 0 ? names : names.slice(0, 1)) await visit([...words, name]);
  };
  await visit([]);
  expect(await home.try('recepts')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean receipts'),
  });
});
