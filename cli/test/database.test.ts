import {
  chmodSync,
  copyFileSync,
  existsSync,
  globSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { copyOf, inState, overwrite, PAGE_BYTES, pagesOf, query, remove, zeroPage } from './damage.ts';
import { quickHomeWithModel, setUp } from '../../test/support/in-process.ts';
import { end, homeWithTelegram } from '../../test/support/telegram.ts';

const failure = (pattern) => ({ code: 1, stderr: expect.stringMatching(pattern) });
const notesIn = async (home) => (await home.run('history', 'export')).match(/Note \d+/g) ?? [];
const notes = (count) => Array.from({ length: count }, (_, index) => `Note ${index}`);
const kept = (home, name) => readFileSync(globSync(join(home.dir, '.replaced-*/state', name))[0]);

async function homeWithOwner() {
  const all = await homeWithTelegram({ sandbox: 'ask' });
  chmodSync(all.home.dir, 0o700);
  await setUp(all.home, 'pair', 'add', 'telegram', String(all.ann.id), '--owner');
  return all;
}

/** Twelve notes, of which the only snapshot has six. */
async function homeWithNotes() {
  const { home, model } = await quickHomeWithModel({ sandbox: 'ask', keptSnapshotsMiB: 0 });
  chmodSync(home.dir, 0o700);
  for (const [index, note] of notes(12).entries()) {
    await home.run('ask', `${note} ${'and so on, '.repeat(index === 3 ? 1000 : 100)}`);
    if (index === 5) await home.run('snapshot');
  }
  return { home, model };
}

test('a database that is deleted under the gateway is written back whole, and the owner is told', async () => {
  const { home, ann } = await homeWithOwner();
  const gateway = await home.gateway();
  await ann.ask('Note 0');
  remove(home, 'claw.sqlite*');
  const backup = join(tempDir(), 'claw.tgz');
  await home.run('backup', backup);
  await expect.poll(() => ann.texts.at(-1)).toMatch(/was deleted or replaced.*nothing is lost/);
  expect((await home.try('doctor')).stdout).toContain('was deleted or replaced');

  await ann.ask('Note 1');
  writeFileSync(inState(home, 'other'), 'Put there by mistake.');
  renameSync(inState(home, 'other'), inState(home));
  await end(gateway, 'SIGTERM');
  expect(readFileSync(globSync(inState(home, 'claw.sqlite.found-*'))[0], 'utf8')).toContain('by mistake');
  const later = copyOf(home);
  expect(await notesIn(later)).toEqual(notes(2));
  await later.run('restore', backup, '--yes');
  expect(await notesIn(later)).toEqual(notes(1));
});

test('after a kill, a database that lacks its last changes is refused until it is repaired', async () => {
  const { home, model, ann, telegram } = await homeWithOwner();
  const gateway = await home.gateway();
  for (const note of notes(4)) await ann.ask(note);
  await end(gateway, 'SIGKILL');
  const log = (copy) => inState(copy, 'claw.sqlite-wal');

  // A power cut may leave the count behind, empty or as zeros.
  for (const count of [undefined, '', '\0'.repeat(81)]) {
    const copy = copyOf(home);
    if (count !== undefined) copy.write('state/commit-count', count);
    expect(await notesIn(copy)).toEqual(notes(4));
  }

  for (const harm of [
    (file) => overwrite(file, 0, Buffer.alloc(8)),
    (file) => overwrite(file, 200, Buffer.from('?')),
  ]) {
    const copy = copyOf(home);
    harm(log(copy));
    const damaged = readFileSync(log(copy));
    expect(await copy.try('ask', 'hi')).toMatchObject(failure(/older than it should be.*claw repair/));
    expect(await copy.run('repair', '--yes')).toContain('recovered from its log');
    expect(await notesIn(copy)).toEqual(notes(4));
    expect(kept(copy, 'claw.sqlite-wal').equals(damaged)).toBe(true);
  }

  const harms = {
    missing: (copy) => remove(copy, 'claw.sqlite*'),
    empty: (copy) => truncateSync(inState(copy)),
    'older than it should be': (copy) => remove(copy, 'claw.sqlite-wal'),
  };
  for (const [word, harm] of Object.entries(harms)) {
    const copy = copyOf(home);
    harm(copy);
    const [refusal, backups] = [failure(`is ${word}.*claw repair`), tempDir()];
    expect(await copy.try('ask', 'hi')).toMatchObject(refusal);
    expect(await copy.try('backup', join(backups, 'claw.tgz'))).toMatchObject(
      failure(`${word}.*claw repair`),
    );
    expect(readdirSync(backups)).toEqual([]);
    expect(JSON.parse((await copy.try('doctor', '--json')).stdout)).toEqual([
      { problem: expect.stringContaining(`is ${word}`), fix: 'Run: claw repair' },
    ]);
    expect(await copy.try('repair')).toMatchObject(failure('--yes'));
    await copy.run('repair', '--yes');
    expect(await copy.run('plugin', 'list')).not.toContain('DISABLED');
    expect(await copy.run('pair', 'list')).toContain('owner');
    expect(await copy.run('repair')).toContain('is sound');
  }

  remove(home, 'claw.sqlite*');
  ann.say('Are you there?');
  for (const _ of [1, 2])
    expect(await home.try('gateway', 'start')).toMatchObject(failure(/did not start.*claw repair/));
  expect(ann.texts.slice(4)).toEqual([expect.stringMatching(/I cannot start.*claw doctor/)]);
  expect([telegram.updates.length > 0, model.requests.length]).toEqual([true, 4]);
  await setUp(home, 'repair', '--yes');
  await home.gateway();
  await expect.poll(() => ann.texts.at(-1)).toMatch(/Send again what still matters|^ok$/);
  expect(ann.texts.join()).not.toContain('pairing code');
});

test('a damaged page is found and told, and a repair loses only what no snapshot has of that page', async () => {
  const { home } = await homeWithNotes();
  const leaves = pagesOf(inState(home), 'history_messages');
  const overflow = pagesOf(inState(home), 'history_messages', 'overflow').at(-1);
  const zero = (page) => (file) => zeroPage(file, page);
  const harms = [
    [zero(pagesOf(inState(home), 'history_messages_in_order')[0]), 'All of it is recovered', notes(12)],
    [zero(leaves[0]), 'damaged rows of history_messages', notes(12)],
    [zero(overflow), 'damaged rows', notes(12)],
    [
      (file) => overwrite(file, overflow * PAGE_BYTES - 900, Buffer.from([200, 3, 77])),
      'damaged rows',
      notes(12),
    ],
    [zero(leaves.at(-3)), 'damaged rows', expect.arrayContaining([...notes(6), 'Note 11'])],
    [zero(1), 'goes back to the snapshot', notes(6)],
  ];
  for (const [harm, account, left] of harms) {
    const copy = copyOf(home);
    await copy.run('receipts');
    harm(inState(copy));
    const backups = tempDir();
    expect(await copy.try('backup', join(backups, 'claw.tgz'))).toMatchObject(
      failure(/damaged.*claw repair/),
    );
    expect(readdirSync(backups)).toEqual([]);
    expect(await copy.try('doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/damaged.*\n.*claw repair/),
    });
    expect(await copy.try('snapshot')).toMatchObject(failure('damaged'));
    const damaged = readFileSync(inState(copy));
    expect(await copy.run('repair', '--yes')).toContain(account);
    expect(kept(copy, 'claw.sqlite').equals(damaged)).toBe(true);
    expect(await notesIn(copy)).toEqual(left);
    expect(existsSync(inState(copy, 'restored'))).toBe(account !== 'All of it is recovered');
    expect(await copy.try('ask', 'hi')).toEqual({ code: 0, stdout: 'ok\n', stderr: '' });
  }

  const older = join(tempDir(), 'older');
  copyFileSync(inState(home), older);
  await home.run('ask', '/new');
  copyFileSync(older, inState(home));
  expect(await home.try('receipts')).toMatchObject(failure('older than it should be'));
  await home.run('repair', '--fresh', '--yes');
  expect(await notesIn(home)).toEqual([]);
  expect(kept(home, 'claw.sqlite').equals(readFileSync(older))).toBe(true);
});

test('a gateway that meets damage tells the owner, and a repair brings it back without redoing work', async () => {
  const { home, model, ann } = await homeWithOwner();
  await setUp(home, 'ask', 'Note 0');
  await setUp(home, 'snapshot');
  zeroPage(inState(home), pagesOf(inState(home), 'history_messages')[0]);
  const gateway = await home.gateway();
  ann.say('Hello');
  await expect.poll(() => ann.texts.join()).toMatch(/⚠️ The database \S+ is damaged.*claw repair/);
  expect((await home.try('pair', 'list')).stderr).toMatch(/is damaged.*claw repair/);

  try {
    expect(await home.run('repair', '--yes')).toContain('The gateway is running');
    expect((await gateway.done).code).toBe(0);
    ann.say('/status');
    await expect.poll(() => home.run('doctor')).toBe('All is well.');
    expect(model.requests).toHaveLength(1);
  } finally {
    await setUp(home, 'gateway', 'stop');
  }
});

test('what a snapshot has as unfinished is not done again after a repair', async () => {
  const { home, model, ann } = await homeWithOwner();
  const gateway = await home.gateway();
  model.script(async () => (await home.run('snapshot'), 'Paid.'));
  await ann.ask('Pay the bill');
  await end(gateway, 'SIGTERM');
  const [withUnfinished] = globSync(inState(home, 'snapshots/commit-*/claw.sqlite')).filter(
    (file) => query(file, 'SELECT 1 FROM inbox_inputs WHERE outcome IS NULL').length > 0,
  );
  for (const file of globSync(inState(home, 'snapshots/commit-*/claw.sqlite')))
    if (file !== withUnfinished) zeroPage(file, 2);
  remove(home, 'claw.sqlite*');
  await setUp(home, 'repair', '--yes');
  await home.gateway();
  await expect.poll(() => ann.texts).toEqual(['Paid.', expect.stringContaining('may have been done since')]);
  expect(model.requests).toHaveLength(1);
});

test('commands alone keep a few snapshots, within their room, and a home without any marks opens quietly', async () => {
  const { home } = await quickHomeWithModel();
  const snapshots = () => globSync(inState(home, 'snapshots/commit-*/claw.sqlite'));
  for (const note of notes(12)) await home.run('ask', note);
  expect(snapshots().length).toBeGreaterThan(1);
  expect(statSync(snapshots()[0]).mode & 0o777).toBe(0o600);
  for (const _ of notes(3)) await home.run('snapshot');
  expect(snapshots()).toHaveLength(3);
  home.configure({ keptSnapshotsMiB: 0.01 });
  await home.run('snapshot');
  expect(snapshots()).toHaveLength(1);

  // As an earlier version leaves it, and large enough that another process does the work.
  remove(home, '{snapshots,commit-count}');
  query(inState(home), `DELETE FROM marks WHERE name = 'commits'`);
  query(inState(home), 'CREATE TABLE ballast AS SELECT randomblob(3000000)');
  expect(await home.try('ask', 'hi')).toEqual({ code: 0, stdout: 'ok\n', stderr: '' });
  await expect
    .poll(() => [snapshots().length, existsSync(inState(home, 'snapshots/attempt'))])
    .toEqual([1, false]);
  zeroPage(inState(home), pagesOf(inState(home), 'ballast', 'overflow')[0]);
  expect((await home.try('doctor')).stdout).toMatch(/damaged.*\n.*claw repair/);
});

test("a plugin's own database is checked and repaired too, and its cache is left alone", async () => {
  const { home } = await quickHomeWithModel();
  const journal = home.write('state/plugins/mine/journal.sqlite', '');
  home.write('state/plugins/mine/cache/index.sqlite', 'Not a database.');
  query(journal, 'CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT)');
  const add = () => query(journal, `INSERT INTO events (text) VALUES ('seen') RETURNING id`)[0].id;
  add();
  await home.run('ask', 'Note 0');
  const lost = add();

  for (const harm of [() => zeroPage(journal, 1), () => remove(home, 'plugins/mine/journal.sqlite')]) {
    harm();
    expect((await home.try('doctor')).stdout).toMatch(/journal.sqlite is (damaged|missing).*\n.*claw repair/);
    await home.run('repair', '--yes');
    expect(query(journal, 'SELECT text FROM events')).toEqual([{ text: 'seen' }]);
    expect(add()).toBeGreaterThan(lost);
  }
  zeroPage(journal, 1);
  await home.run('repair', '--fresh', '--yes');
  expect(await home.run('repair', '--check')).toContain('is sound');

  // One that its plugin keeps locked stands in the way of nothing.
  using locked = new DatabaseSync(home.write('state/plugins/mine/locked.sqlite', ''));
  locked.exec('CREATE TABLE rows (text); BEGIN EXCLUSIVE');
  await home.run('snapshot');
  expect([await notesIn(home), home.read('state/plugins/mine/cache/index.sqlite')]).toEqual([
    notes(1),
    'Not a database.',
  ]);
});

test('a gateway does not start on a store in a newer format', async () => {
  const { home } = await quickHomeWithModel();
  await home.run('receipts');
  query(inState(home), `UPDATE versions SET version = 99 WHERE owner = 'history'`);
  expect(await home.try('gateway', 'start')).toMatchObject(failure(/did not start.*format 99.*update claw/));
  expect((await home.try('gateway', 'status')).code).toBe(3);
});
