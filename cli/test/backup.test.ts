import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  globSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gunzipSync } from 'node:zlib';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { homeWithModel } from '../../test/support/home.ts';
import { InProcessHome } from '../../test/support/in-process.ts';
import { installSlowTool, finishSlowTool, slowRuns } from '../../test/support/script.ts';
import { homeWithTelegram } from '../../test/support/telegram.ts';

const backupFile = () => join(tempDir(), 'claw.tgz');

test('a backup opens whole in another home, with its paths moved and no secret', async () => {
  const { home, model } = await homeWithModel({}, { apiKey: 'key-marker-12345' }, InProcessHome);
  home.configure({ providers: { custom: { baseUrl: model.url, apiKeyEnv: 'MY_KEY' } } });
  home.write('secrets.env', 'MY_KEY=key-marker-12345\n');
  home.write('state/plugins/tool-browser/secret/cookies', 'cookie-marker');
  home.write('state/plugins/memory/cache/big', 'cache-marker');
  const longName = `agents/main/${'é deep folder/'.repeat(20)}run me.sh`;
  chmodSync(home.write(longName, '#!/bin/sh\n'), 0o755);
  const noise = randomBytes(2_500_000);
  home.write('agents/main/noise.bin', noise);
  symlinkSync(join(home.dir, 'secrets.env'), join(home.workspace, 'sneaky'));
  symlinkSync('/usr/bin/env', join(home.workspace, 'outside'));
  const deployed = join(tempDir(), 'shop');
  mkdirSync(deployed);
  writeFileSync(join(deployed, 'MEMORY.md'), 'Likes tea.');
  symlinkSync(deployed, join(home.dir, 'agents/shop'));
  model.script([['attach', { path: 'noise.bin' }]], `It is under "${home.dir}/files".`);
  await home.run('ask', 'Send me the noise');

  const file = backupFile();
  expect(await home.run('backup', file)).toContain('--secrets adds them');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(gunzipSync(readFileSync(file)).toString('latin1')).not.toMatch(/(key|cookie|cache)-marker/);
  expect(execFileSync('tar', ['-tzf', file], { encoding: 'utf8', env: home.env })).toContain(
    `home/${longName}`,
  );

  const other = new InProcessHome();
  other.env.CLAW_HOME = join(other.userHome, 'moved');
  const moved = (path) => join(other.env.CLAW_HOME, path);
  expect(await other.run('restore', file)).toContain('claw secret set MY_KEY');
  expect(readFileSync(moved('agents/main/noise.bin')).equals(noise)).toBe(true);
  expect(statSync(moved(longName)).mode & 0o100).toBeTruthy();
  expect(readFileSync(moved('agents/shop/MEMORY.md'), 'utf8')).toBe('Likes tea.');
  expect(['sneaky', 'outside'].map((name) => readlinkSync(moved(`agents/main/${name}`)))).toEqual([
    moved('secrets.env'),
    '/usr/bin/env',
  ]);
  expect(await other.run('history', 'export')).toBe(await home.run('history', 'export'));

  using db = new DatabaseSync(moved('state/claw.sqlite'));
  const { path } = db
    .prepare(`SELECT output ->> '$.files[0].path' AS path FROM outbox_outputs WHERE path NOTNULL`)
    .get();
  expect(path).toMatch(/^\$CLAW_HOME\/files\//);
  expect(existsSync(moved(path.replace('$CLAW_HOME/', '')))).toBe(true);

  await home.run('backup', file, '--secrets', '--yes');
  await other.run('restore', file, '--yes');
  expect(readFileSync(moved('state/plugins/tool-browser/secret/cookies'), 'utf8')).toBe('cookie-marker');
  expect(await other.run('ask', 'hi')).toBe('ok');

  writeFileSync(join(deployed, 'MEMORY.md'), 'Likes coffee.');
  await home.run('restore', file, '--yes');
  expect(readlinkSync(join(home.dir, 'agents/shop'))).toBe(deployed);
  const memories = globSync(`${deployed}*/MEMORY.md`).map((path) => readFileSync(path, 'utf8'));
  expect(memories.toSorted()).toEqual(['Likes coffee.', 'Likes tea.']);
  expect(home.read('agents/shop/MEMORY.md')).toBe('Likes tea.');
});

test('what was unfinished when a running gateway was backed up is not done again after a restore', async () => {
  const { home, model, ann, admit } = await homeWithTelegram();
  await admit(ann, '--owner');
  await installSlowTool(home);
  home.write('secrets.env', 'KEPT=value\n');
  const gateway = await home.gateway();
  model.script([['slow', {}]], 'Paid.', 'Posted.');
  ann.say('Pay the bill');
  await expect.poll(() => slowRuns(home)).toBe(1);
  ann.say('Post the letter');
  await expect.poll(() => home.json('receipts')).toHaveLength(2);

  const file = backupFile();
  await home.run('backup', file);
  finishSlowTool(home);
  await expect.poll(() => ann.texts).toEqual(['Paid.', 'Posted.']);
  home.write('agents/main/later.md', 'Written after the backup.');

  expect((await home.try('restore', file)).stderr).toContain('--yes');
  const said = await home.run('restore', file, '--yes');
  expect((await gateway.done).code).toBe(0);
  const [, kept] = /What it replaced is in (\S+)\./.exec(said);
  expect([home.workspace, join(kept, 'agents/main')].map((dir) => existsSync(join(dir, 'later.md')))).toEqual(
    [false, true],
  );
  expect(home.read('secrets.env')).toBe('KEPT=value\n');

  await home.gateway();
  await expect.poll(() => ann.texts.filter((text) => text.includes('went back to a backup'))).toHaveLength(2);
  expect([model.requests.length, slowRuns(home)]).toEqual([3, 1]);
});

test('an awkward name comes along, and what cannot is named', async () => {
  const home = new InProcessHome();
  home.write('agents/main/a\\..\\b', 'From Windows.');
  // The state folder is walked twice, and what it lacks is still named once.
  home.write(`state/plugins/mine/${'d/'.repeat(120)}deep`, '');
  home.write(`agents/main/${`${'n'.repeat(200)}/`.repeat(16)}long`, '');
  writeFileSync(Buffer.from(`${home.workspace}/caf\xE9`, 'latin1'), '');
  const file = backupFile();
  const { code, stderr } = await home.try('backup', file);
  expect([code, stderr.match(/folders deep|3000 bytes|not UTF-8/g).toSorted()]).toEqual([
    1,
    ['3000 bytes', 'folders deep', 'not UTF-8'],
  ]);

  const other = new InProcessHome();
  await other.run('restore', file, '--yes');
  expect(other.read('agents/main/a\\..\\b')).toBe('From Windows.');
});

test('a backup that is cut short, foreign or newer is refused, and the home is untouched', async () => {
  const home = new InProcessHome();
  home.write('agents/main/noise.bin', randomBytes(100_000));
  const file = backupFile();
  await home.run('backup', file);
  const whole = readFileSync(file);
  const tarOf = (index) => {
    const dir = tempDir();
    writeFileSync(join(dir, index ? 'backup.json' : 'other'), JSON.stringify(index ?? ''));
    return execFileSync('tar', ['-czf', '-', '-C', dir, '.']);
  };
  const files = () => globSync(['*', '.*', 'agents/**'], { cwd: home.dir }).toSorted();
  const before = files();

  const outside = tempDir();
  const bad = [
    [whole.subarray(0, whole.length / 2), /cannot be restored/],
    [Buffer.from('Not a backup. '.repeat(100)), /cannot be restored/],
    [tarOf(undefined), /not a whole backup/],
    [execFileSync('tar', ['-czPf', '-', `--transform=s,.*,${outside}/planted,`, file]), /not a whole backup/],
    [tarOf({ format: 2, claw: '9.0.0' }), /claw 9.0.0 made it/],
    [tarOf({ format: 1, home: '/h', links: { out: outside, 'out/in': '/' } }), /lies outside the home/],
  ];
  for (const [bytes, message] of bad) {
    writeFileSync(file, bytes);
    expect(await home.try('restore', file, '--yes')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(message),
    });
  }
  expect([files(), globSync('*', { cwd: outside })]).toEqual([before, []]);
  expect((await home.try('backup', join(home.workspace, 'x.tgz'))).stderr).toContain('must be kept outside');
});
