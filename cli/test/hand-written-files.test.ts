// Files as people really write and save them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Profile } from '../src/profile.ts';
import { holdsTasks } from '../../plugins/automation/heartbeat/src/checklist.ts';
import { Home } from '../../test/support/home.ts';

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

function profileOf({ dir }: Home) {
  const [config, secrets, agents, plugins, state, log] = 'config.yaml secrets.env agents plugins state log'
    .split(' ')
    .map((name) => join(dir, name));
  return new Profile({ home: dir, config, secrets, agents, plugins, state, log });
}

function withFile(name, content) {
  const home = new Home();
  home.write(name, content);
  return { home, profile: profileOf(home) };
}

describe('config.yaml', () => {
  test.each([
    ['plugins: {voice: {enabled: No}}', { plugins: { voice: { enabled: false } } }],
    ['sandbox: Ask\nthinking: false', { sandbox: 'ask', thinking: 'off' }],
    ['version: "1"\nheartbeatMinutes: "45"', { version: 1, heartbeatMinutes: 45 }],
    ['errorMessage: 1.10\nheartbeatBody: no', { errorMessage: '1.10', heartbeatBody: 'no' }],
    ['resetDailyAt: 08:30', { resetDailyAt: '08:30' }],
    ['model: “a/b”\nfallbacks: [‘c/d’,]', { model: 'a/b', fallbacks: ['c/d'] }],
    ['errorMessage: “Oh”, not “that”', { errorMessage: '“Oh”, not “that”' }],
    ['errorMessage: Attention:\u00A0ici', { errorMessage: 'Attention:\u00A0ici' }],
    ['gateway:\n\u00A0\u00A0port:\u00A080', { gateway: { port: 80 } }],
    [
      'agents: {a: &a {sandbox: on}, b: {<<: *a}}',
      { agents: { a: { sandbox: 'on' }, b: { sandbox: 'on' } } },
    ],
  ])('%j is read as it was meant', (text, values) => {
    const { profile } = withFile('config.yaml', text);
    expect([profile.values, profile.problems()]).toEqual([values, []]);
  });

  test('long ids and phone numbers keep every character, through an edit too', async () => {
    const { home } = withFile(
      'config.yaml',
      'routes: [{agent: a, chat: 1234567890123456789, sender: +1555}]',
    );
    await home.run('config', 'set', 'routes.1', '{agent: b, chat: 9876543210987654321, sender: 007}');
    expect(profileOf(home).values.routes).toEqual([
      { agent: 'a', chat: '1234567890123456789', sender: '+1555' },
      { agent: 'b', chat: '9876543210987654321', sender: '007' },
    ]);
  });

  test.each([
    ['gateway:\n\tport: 80', /line 2.*Indent with spaces/],
    ['gateway:\n  allowedHosts:\n    - *.example.com', /line 3.*quotes/],
    ['resetTriggers:\n  - !new', /line 2.*quotes/],
    ['errorMessage: Oops: sorry', /line 1.*quotes/],
    ['a: &a {b: *a}', /holds itself/],
    [utf16('model: a/b'), /not UTF-8.*Save it/],
    [Buffer.from('errorMessage: Désolé', 'latin1'), /not UTF-8.*Save it/],
  ])('a file that would be misread is refused, by name and with the fix: %#', (content, message) => {
    const { unreadable, paths } = withFile('config.yaml', content).profile;
    expect(unreadable.message).toMatch(message);
    expect(unreadable.message).toContain(paths.config);
  });
});

describe('secrets.env', () => {
  test.each([
    ['A=ab#cd$e${F} # mine', 'ab#cd$e${F}'],
    ['export\tA = “abc”  ', 'abc'],
    ['A=\u200Babc\u00A0', 'abc'],
    ['A="two\\nlines" # mine', 'two\nlines'],
    ['A= ', undefined],
    ['A= # fill in', undefined],
  ])('%j is read as it was meant, and leaves the next line alone', (line, value) => {
    const { secrets } = withFile('secrets.env', `${line}\nB="next"\n`).profile;
    expect([secrets.get('A'), secrets.get('B'), secrets.problems()]).toEqual([value, 'next', []]);
    expect(secrets.get('constructor')).toBeUndefined();
  });

  test.each(['A: marker', '$env:A="marker"', 'A="marker', String.raw`A="mar\"ker"`])(
    '%j is named by its line, and not quoted',
    (line) => {
      const { secrets } = withFile('secrets.env', `# mine\n${line}\nB="next"\n`).profile;
      expect(secrets.names()).toEqual(['B']);
      expect(secrets.problems()).toEqual([expect.stringMatching(/secrets\.env: line 2 is ignored(?!.*mar)/)]);
    },
  );

  test('in UTF-16 is reported, and never written over', async () => {
    const { home, profile } = withFile('secrets.env', utf16('A=1'));
    const before = home.read('secrets.env');
    expect((await home.try('receipts')).stderr).toMatch(/secrets\.env is not UTF-8/);
    expect(() => profile.secrets.set('B', '2')).toThrow('not UTF-8');
    expect(home.read('secrets.env')).toBe(before);
  });
});

test('a file under nearly the right name, or in another encoding, is pointed out', async () => {
  const { home } = withFile('secrets.env.txt', 'A=1');
  home.write('Config.yml', 'model: a/b');
  home.write('agents/main/heartbeat.md', '- Check the disk');
  home.write('agents/main/SOUL.md', utf16('Be kind.'));
  const { stdout } = await home.try('doctor');
  expect(stdout).toMatch(/Config\.yml is not read.*Move what it holds to \S+config\.yaml/s);
  expect(stdout).toContain('secrets.env.txt is not read');
  expect(stdout).toContain('SOUL.md is not UTF-8');
  // A disk that ignores letter case reads it.
  expect(stdout.includes('heartbeat.md is not read')).toBe(!existsSync(join(home.workspace, 'HEARTBEAT.md')));
});

test.each([
  ['1. [x] Done\n-\t[X] Done\n*\u00A0[x] Done', false],
  ['Checklist\n=========\n\n  <!-- Old\n  ideas -->', false],
  ['---\ntitle: Checklist\ntags:\n  - home\n---\n```markdown\n# Nothing\n```', false],
  ['  <!-- a --> Check the inbox <!-- b --> <!-- c -->', true],
  ['---\nInbox: anything new?\n---', true],
  ['#inbox has new mail?', true],
])('whether the checklist %j holds a task: %s', (text, wanted) => {
  expect(holdsTasks(text)).toBe(wanted);
});

test('a watch may have comments and trailing commas, and a slip in one is named with its line', async () => {
  const watch = `{ // mine
    "version": 1, "name": "tick",
    "sources": [{ "id": "s", "type": "schedule", "every": "1h", }],
    "detectors": [{ "id": "d", "type": "schedule.due", "source": "s" }],
    "handlers": [{ "id": "h", "type": "agent", "agent": "main", "instruction": "Say so." }],
    "routes": [{ "detector": "d", "handler": "h" },],
  }`;
  const home = new Home();
  expect(await home.run('eyes', 'validate', home.write('a.json', watch))).toBe('"tick" is valid.');
  const { stderr } = await home.try(
    'eyes',
    'validate',
    home.write('b.json', watch.replace('"tick"', '“tick”')),
  );
  expect(stderr).toMatch(/b\.json.*line 2.*straight double quotes/s);
});
