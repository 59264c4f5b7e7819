import { mkdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { tempDir } from '@claw/core/testing';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { create, WriteEntry } from 'tar';
import { describe, expect, test } from 'vitest';
import { digestOf, lookAlike, metadataOf, newSecretKey, openPackage, pack, packageOf } from '../index.ts';
import { publicKeyOf, readArchive, SIGNATURE_FILE, writeTarball } from '../index.ts';

const skill = (extra = '') =>
  `---\nname: notes\ndescription: Takes notes\nmetadata:\n  version: 1.2.0\n${extra}---\nWrite it down.\n`;
const filesOf = (files) => new Map(Object.entries(files).map(([path, data]) => [path, Buffer.from(data)]));
const plugin = (extra = {}) =>
  filesOf({
    'package.json': JSON.stringify({ name: '@acme/dice', version: '1.0.0', claw: { api: '^1' }, ...extra }),
    'index.js': '',
  });
const tarOf = (...entries) =>
  buffer(
    create(
      { gzip: true, preservePaths: true },
      entries.map(([header, body]) => new WriteEntry(header, body)),
    ),
  );
const ZIP_LINK = { os: 3, attrs: 0o120_777 << 16 };
const [alice, bob] = [newSecretKey(), newSecretKey()];

function folderOf(files) {
  const dir = tempDir();
  for (const [path, data] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), data);
  }
  return dir;
}

describe('packing', () => {
  test('gives the same bytes whatever the times, modes and order of the files', async () => {
    const first = folderOf({ 'SKILL.md': skill(), 'a/run.sh': '#!/bin/sh\n' });
    const second = folderOf({ 'a/run.sh': '#!/bin/sh\n' });
    writeFileSync(join(second, 'SKILL.md'), skill(), { mode: 0o700 });
    utimesSync(join(second, 'SKILL.md'), 1, 1);
    const [a, b] = await Promise.all([first, second].map((dir) => pack(dir, { secretKey: alice })));
    expect(a.tarball.equals(b.tarball)).toBe(true);
  });

  test('leaves out dot-files, node_modules, earlier tarballs and what is ignored', async () => {
    const junk = { '.env': 'A=1', 'node_modules/x/i.js': '', 'notes-1.0.0.tgz': '', 'out/log.txt': '' };
    const { files } = await pack(folderOf({ 'SKILL.md': skill(), '.gitignore': '\uFEFFout/\r\n', ...junk }));
    expect([...files.keys()]).toEqual(['SKILL.md']);
  });

  test('turns a link that stays inside into a copy, from a folder, a tarball or a zip', async () => {
    const given = { 'SKILL.md': skill(), 'docs/a.md': 'a' };
    const links = { chain: 'refs/a.md', refs: 'docs/', 'docs/up.md': '../SKILL.md' };
    const dir = folderOf(given);
    for (const [path, target] of Object.entries(links)) symlinkSync(target, join(dir, path));
    const tarball = await tarOf(
      ...Object.entries(links).map(([path, linkpath]) => [{ path, type: 'SymbolicLink', linkpath }]),
      ...Object.entries(given).map(([path, text]) => [{ path }, text]),
    );
    const zipped = [...filesOf(links)].map(([path, data]) => [path, [data, ZIP_LINK]]);
    const zip = zipSync(Object.fromEntries([...zipped, ...filesOf(given)]));

    const copies = { chain: 'a', 'refs/a.md': 'a', 'docs/up.md': skill(), 'refs/up.md': skill() };
    for (const files of [(await pack(dir)).files, await readArchive(tarball), await readArchive(zip)])
      expect(files).toEqual(filesOf({ ...given, ...copies }));
  });

  test.each(['../../outside', '../.env', '../missing', '..', '.', 'link'])(
    'refuses a link to %s',
    async (target) => {
      const dir = folderOf({ outside: 'x', 's/SKILL.md': skill(), 's/.env': 'A=1', 's/docs/a.md': 'a' });
      symlinkSync(target, join(dir, 's/docs/link'));
      await expect(pack(join(dir, 's'))).rejects.toThrow('docs/link is a link to something that is not in');
    },
  );

  test('refuses a skill with no version', async () => {
    await expect(pack(filesOf({ 'SKILL.md': skill().replace('1.2.0', '1.2') }))).rejects.toThrow(
      'needs a version',
    );
  });

  test('any files come back from a tarball and from a zip as they went in', async () => {
    const name = fc.stringMatching(/^[a-z0-9é_ -]{1,120}$/);
    const path = fc
      .tuple(fc.array(name, { maxLength: 3 }), name)
      .map(([dirs, file]) => [...dirs, `${file}.x`].join('/'));
    const property = fc.asyncProperty(fc.dictionary(path, fc.uint8Array(), { maxKeys: 6 }), async (given) => {
      const files = filesOf({ ...given, 'SKILL.md': 'x' });
      for (const archive of [
        await writeTarball(files),
        await writeTarball(files, 'package'),
        zipSync(Object.fromEntries(files)),
      ]) {
        expect(digestOf(await readArchive(archive))).toBe(digestOf(files));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe('metadata', () => {
  test('of a skill is the same with CRLF and a byte-order mark, and has its scope and permissions', () => {
    const text = skill('  claw-scope: acme\n  claw-hosts: a.example b.example\n');
    const metadata = metadataOf(filesOf({ 'SKILL.md': text }));
    expect(metadata).toMatchObject({
      name: '@acme/notes',
      version: '1.2.0',
      permissions: { hosts: ['a.example', 'b.example'] },
    });
    expect(metadataOf(filesOf({ 'SKILL.md': `\uFEFF${text.replaceAll('\n', '\r\n')}` }))).toEqual(metadata);
  });

  test.each([
    [plugin({ name: '../up' }), 'needs a "name"'],
    [plugin({ version: 'v1' }), 'needs a "version"'],
    [plugin({ main: '../outside.js' }), 'is missing'],
    [plugin({ dependencies: { left: 'github:a/b' } }), 'needs a version range'],
    [plugin({ clawPackage: { maintainers: ['me'] } }), 'is not a public key'],
    [filesOf({ 'SKILL.md': skill('  claw-scope: ../..\n') }), 'claw-scope'],
    [filesOf({ 'README.md': '' }), 'neither a SKILL.md nor'],
  ])('that is unusable is refused (%#)', (files, message) => {
    expect(() => metadataOf(files)).toThrow(message);
  });

  test('tells a plugin from a skill', () => {
    expect(() => metadataOf(plugin(), 'skill')).toThrow('it is a plugin, not a skill');
    expect(metadataOf(filesOf({ 'SKILL.md': skill(), 'package.json': '{}' })).kind).toBe('skill');
  });
});

describe('a signature', () => {
  test('holds in a tarball and in a zip, and does not change the digest', async () => {
    const { tarball, files, digest } = await pack(plugin(), { secretKey: alice });
    const signature = { key: publicKeyOf(alice), maintainers: [publicKeyOf(alice)] };
    expect(await openPackage(tarball)).toMatchObject({ digest, signature });
    expect(await openPackage(zipSync(Object.fromEntries(files)))).toMatchObject({ digest, signature });
    expect(await pack(plugin())).toMatchObject({ digest, signature: undefined });
  });

  test('fails when any byte changes, or a file is added, removed or renamed', async () => {
    const { files } = await pack(filesOf({ 'SKILL.md': skill(), 'a.txt': 'abc' }), { secretKey: alice });
    const without = () => new Map([...files].filter(([path]) => path !== 'a.txt'));
    const changed = [
      new Map(files).set('a.txt', Buffer.from('abd')),
      new Map(files).set('b.txt', Buffer.of()),
      without(),
      without().set('b.txt', files.get('a.txt')),
    ];
    for (const each of changed) expect(() => packageOf(each)).toThrow('changed after it was signed');
  });

  test("cannot claim another's key, carry other content, or be of a later format", async () => {
    const { files } = await pack(plugin(), { secretKey: bob });
    const edited = (from, to) => () =>
      packageOf(
        new Map(files).set(
          SIGNATURE_FILE,
          Buffer.from(files.get(SIGNATURE_FILE).toString().replace(from, to)),
        ),
      );
    expect(edited(publicKeyOf(bob), publicKeyOf(alice))).toThrow('not made by the key that it names');
    expect(edited('\n}', ', "note": "run this"}')).toThrow('damaged');
    expect(edited('"format": 1', '"format": 2')).toThrow('Update claw');
  });

  test('must be by one of the maintainers that the package lists', async () => {
    const maintainers = [alice, bob].map(publicKeyOf);
    const files = plugin({ clawPackage: { maintainers } });
    expect((await pack(files, { secretKey: bob })).signature).toEqual({ key: maintainers[1], maintainers });
    await expect(pack(files, { secretKey: newSecretKey() })).rejects.toThrow('not among the maintainers');
  });
});

describe('an archive is refused', () => {
  const small = { bytes: 2 ** 20, files: 10 };
  const file = (path, body = 'x') => [{ path }, body];

  test.each([
    ['a path that climbs', [file('a/../../x')], 'leaves the package'],
    ['an absolute path', [file('/tmp/x')], 'leaves the package'],
    ['a backslash', [file('..\\x')], 'not a usable file name'],
    ['a line end in a name', [file('a\nb')], 'not a usable file name'],
    ['a git folder', [file('.GIT/config')], 'not a usable file name'],
    ['a symbolic link', [[{ path: 'a', type: 'SymbolicLink', linkpath: '../x' }]], 'is a link'],
    [
      'links that multiply its files',
      [
        file('d/a'),
        ...Array.from({ length: 10 }, (_, n) => [{ path: `l${n}`, type: 'SymbolicLink', linkpath: 'd' }]),
      ],
      'more than 10 files',
    ],
    ['a hard link', [file('a'), [{ path: 'b', type: 'Link', linkpath: 'a' }]], 'is a link'],
    ['a pipe', [[{ path: 'a', type: 'FIFO' }]], 'is a link or a device'],
    ['one path twice', [file('a'), file('./a')], 'holds a twice'],
    ['names that differ by case', [file('SKILL.md'), file('skill.md')], 'clashes'],
    ['folders that differ by case', [file('a/x'), file('A/y')], 'clashes'],
    ['names that differ by normal form', [file('\u00e9'), file('e\u0301')], 'clashes'],
    ['a file where a folder is', [file('a/b'), file('a')], 'clashes'],
    ['too many files', Array.from({ length: 11 }, (_, index) => file(`f${index}`)), 'more than 10 files'],
    ['a bomb', [file('a', '\0'.repeat(2 ** 21))], 'unpacks to more than 1 MiB'],
  ])('for %s', async (_, entries, message) => {
    await expect(readArchive(await tarOf(...entries), small)).rejects.toThrow(message);
  });

  test('when it is a zip that climbs, links, is a bomb, or understates a size', async () => {
    const read = (files) => readArchive(zipSync(files), small);
    await expect(read({ '../x': Buffer.of(1) })).rejects.toThrow('leaves the package');
    await expect(read({ a: [Buffer.from('/x'), ZIP_LINK] })).rejects.toThrow('is a link');
    await expect(read({ a: Buffer.alloc(2 ** 21) })).rejects.toThrow('unpacks to more than');
    const lying = Buffer.from(zipSync({ a: Buffer.alloc(2 ** 21) }));
    lying.writeUInt32LE(5, lying.indexOf('PK\u0001\u0002') + 24);
    await expect(readArchive(lying, small)).rejects.toThrow('damaged');
  });

  test('when it is compressed twice, cut short, or no archive', async () => {
    const tarball = await writeTarball(plugin());
    await expect(readArchive(gzipSync(tarball))).rejects.toThrow('is not a tarball');
    await expect(readArchive(tarball.subarray(0, -9))).rejects.toThrow('damaged');
    const garbled = gunzipSync(tarball).fill('x', 0, 4);
    await expect(readArchive(gzipSync(garbled))).rejects.toThrow('the archive is damaged');
    await expect(readArchive(Buffer.from('<html>'))).rejects.toThrow('neither');
  });
});

test('a name looks like another that differs by punctuation, shape or one slip', () => {
  const known = ['polymarket', 'git-helper', 'pdf', '@acme/notes', 'base64'];
  const found = (names) => names.map((name) => lookAlike(name, known));
  expect(found(['po1ymarket', 'polyrnarket', 'polymarkte', 'polymarkets'])).toEqual(
    Array(4).fill('polymarket'),
  );
  expect(found(['githelper', '@acrne/notes'])).toEqual(['git-helper', '@acme/notes']);
  expect(found(['polymarket', 'pdx', 'git-history', '@acme/nodes', 'base32'])).toEqual(
    Array(5).fill(undefined),
  );
});
