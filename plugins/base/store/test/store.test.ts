import { cpSync, globSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { tempDir, testKernel } from '@claw/core/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

const V1 = ['CREATE TABLE notes (text TEXT)'];
const V2 = [...V1, `ALTER TABLE notes ADD COLUMN tag TEXT DEFAULT 'none'`];

async function open(home?: string) {
  const started = testKernel([bundledPlugin('store')], { home });
  return { ...started, store: await started.kernel.find('store') };
}

test('the file is private, and every commit is synced', async () => {
  const { store, home } = await open();
  expect(store.get('PRAGMA synchronous')).toEqual({ synchronous: 2 });
  for (const name of ['claw.sqlite', 'claw.sqlite-wal']) {
    expect(statSync(join(home, 'state', name)).mode & 0o777).toBe(0o600);
  }
});

test('a migration keeps the rows and a copy of the file as it was', async () => {
  const first = await open();
  first.store.migrate('notes', V1);
  first.store.run('INSERT INTO notes VALUES (?)', 'milk');
  await first.kernel.stop();

  const { store, home } = await open(first.home);
  store.migrate('notes', V2);
  expect(store.all('SELECT * FROM notes')).toEqual([{ text: 'milk', tag: 'none' }]);
  using copy = new DatabaseSync(join(home, 'state/claw.sqlite.before-notes-2'));
  expect(copy.prepare('SELECT * FROM notes').all()).toEqual([{ text: 'milk' }]);
});

test('a failed migration changes nothing, and a newer format is refused', async () => {
  const { store } = await open();
  store.migrate('notes', V1);
  expect(() => store.migrate('notes', [...V2, 'NOT SQL'])).toThrow('syntax error');
  store.migrate('notes', V2);
  expect(() => store.migrate('notes', V1)).toThrow('holds format 2 of the notes tables');
});

test('a nested transaction can fail alone, and effects run only for what commits', async () => {
  const { store } = await open();
  store.migrate('notes', V1);
  const effects = [];
  const add = (text) => {
    store.run('INSERT INTO notes VALUES (?)', text);
    store.afterCommit(() => effects.push(text));
  };
  const addAndFail = (text) => () => store.transaction(() => expect.unreachable(add(text)));

  store.transaction(() => {
    add('kept');
    expect(addAndFail('inner')).toThrow();
    expect(effects).toEqual([]);
  });
  expect(addAndFail('outer')).toThrow();
  expect(() => store.transaction(async () => add('waited'))).toThrow('must be synchronous');

  expect(store.all('SELECT text FROM notes')).toEqual([{ text: 'kept' }]);
  expect(effects).toEqual(['kept']);
});

test('batched work commits together, and one failure undoes only its own writes', async () => {
  const { store } = await open();
  store.migrate('notes', V1);
  const seenByEffects = [];
  const add = (text) =>
    store.batch(() => {
      store.run('INSERT INTO notes VALUES (?)', text);
      store.afterCommit(() => seenByEffects.push(store.all('SELECT text FROM notes').length));
      if (text === 'bad') throw new Error('No.');
      return text;
    });
  expect(await Promise.allSettled(['milk', 'bad', 'tea'].map(add))).toMatchObject([
    { value: 'milk' },
    { reason: { message: 'No.' } },
    { value: 'tea' },
  ]);
  expect(store.all('SELECT text FROM notes')).toEqual([{ text: 'milk' }, { text: 'tea' }]);
  expect(seenByEffects).toEqual([2, 2]);
});

test('an effect that throws is logged, and neither fails committed work nor holds up other effects', async () => {
  const { store, logs } = await open();
  store.migrate('notes', V1);
  const effects = [];
  const add = (text) =>
    store.batch(() => {
      store.run('INSERT INTO notes VALUES (?)', text);
      store.afterCommit(() => (text === 'milk' ? expect.unreachable('Spilt') : effects.push(text)));
      return text;
    });
  expect(await Promise.all(['milk', 'tea'].map(add))).toEqual(['milk', 'tea']);
  expect([effects, logs]).toEqual([['tea'], [expect.stringContaining('Spilt')]]);
});

test('an upgrade makes one copy however many plugins migrate, and old copies are removed', async () => {
  const first = await open();
  const copies = () => globSync('claw.sqlite.*', { cwd: join(first.home, 'state') });
  const age = (name, days) => {
    const seconds = Date.now() / 1000 - days * 86_400;
    utimesSync(join(first.home, 'state', name), seconds, seconds);
  };
  for (const owner of ['a', 'b', 'c']) first.store.migrate(owner, ['SELECT 1']);
  await first.kernel.stop();
  for (const days of [2, 3, 90]) {
    writeFileSync(join(first.home, `state/claw.sqlite.before-old-${days}`), '');
    age(`claw.sqlite.before-old-${days}`, days);
  }

  const second = await open(first.home);
  expect(copies()).toEqual(['claw.sqlite.before-old-2']);
  for (const owner of ['a', 'b']) second.store.migrate(owner, Array(2).fill('SELECT 1'));
  await second.kernel.stop();
  const third = await open(first.home);
  third.store.migrate('c', Array(2).fill('SELECT 1'));
  expect(copies()).toEqual(['claw.sqlite.before-a-2']);

  third.store.migrate('a', Array(3).fill('SELECT 1'));
  expect(copies()).toEqual(['claw.sqlite.before-a-3']);
  await third.kernel.stop();
  age('claw.sqlite.before-a-3', 8);
  await open(first.home);
  expect(copies()).toEqual([]);
});

test('work that changes nothing writes nothing', async () => {
  const { store, home } = await open();
  store.migrate('notes', V1);
  const logBytes = () => statSync(join(home, 'state/claw.sqlite-wal')).size;
  const before = logBytes();
  store.transaction(() => store.all('SELECT * FROM notes'));
  store.run(`DELETE FROM notes WHERE text = 'none'`);
  expect(logBytes()).toBe(before);
});

async function move({ kernel, home }, to) {
  await kernel.stop();
  cpSync(home, to, { recursive: true });
  return open(to);
}

const pathsIn = (home) => [home, `${home}/agents/main`, { text: `See ${home}/files/a`, [`${home}/key`]: 1 }];
const notesOf = ({ store }) => store.all('SELECT text FROM notes').map(({ text }) => store.fromJson(text));

test("the paths of the home's files follow a move, and what people wrote stays as it is", async () => {
  const first = await open();
  const asWritten = [`I keep it in ${first.home}/agents`, `${first.home}-old`, '$CLAW_HOME/files/a'];
  first.store.migrate('notes', V1);
  for (const value of [...pathsIn(first.home), ...asWritten])
    first.store.run('INSERT INTO notes VALUES (?)', first.store.toJson(value));

  const second = await move(first, join(tempDir(), 'a "quoted" $& disk', first.home));
  expect(notesOf(second)).toEqual([...pathsIn(second.home), ...asWritten]);
});

test('a migration makes paths relative, however often the home has moved since they were stored', async () => {
  const first = await open();
  first.store.migrate('notes', V1);
  for (const text of [`${first.home}/skills/a`, '/etc', JSON.stringify(pathsIn(first.home)), '"$CLAW_HOME"'])
    first.store.run('INSERT INTO notes VALUES (?)', text);

  const third = await move(await move(first, tempDir()), tempDir());
  third.store.migrate('notes', [...V1, 'UPDATE notes SET text = relative_paths(text)']);
  expect(notesOf(third)).toEqual([`${third.home}/skills/a`, '/etc', pathsIn(third.home), '$CLAW_HOME']);
});

test('any value comes back from its JSON as it was', async () => {
  const { store, home } = await open();
  const pieces = fc.constantFrom(home, '/files/', '$CLAW_HOME', '\\u0024', '$', '"', '\\', ':', '/', 'a');
  const text = fc.array(pieces).map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.dictionary(text, fc.array(text), { noNullPrototype: true }), (value) => {
      expect(store.fromJson(store.toJson(value))).toEqual(value);
    }),
    { seed: 1 },
  );
});

test('each owner hears of a move once', async () => {
  const first = await open();
  const moves = [];
  const listen = ({ store }, owner) => store.onMove(owner, (from, to) => moves.push([owner, from, to]));
  listen(first, 'early');
  const second = await move(first, tempDir());
  for (const _ of [1, 2]) listen(second, 'early');
  const third = await move(second, tempDir());
  for (const owner of ['early', 'late']) listen(third, owner);
  expect(moves).toEqual([
    ['early', first.home, second.home],
    ['early', second.home, third.home],
    ['late', first.home, third.home],
  ]);
});
