import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { unlessMissing } from '@claw/core/lib';
import { describe, expect, test } from 'vitest';
import { startClawHub } from '../../../../test/fakes/clawhub.ts';
import { listen } from '../../../../test/fakes/listen.ts';
import { authorOf, editFile, refusal, skillText, writeFiles } from '../../../../test/support/author.ts';
import { ROOT } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { startRegistry } from '../../../../test/support/market.ts';

const INDEX = 'site/.well-known/agent-skills/index.json';

/** A web host that serves the author's `site` folder under /skills. */
async function host(author) {
  const { url } = await listen((request) => {
    const path = new URL(request.url).pathname.replace(/^\/skills/, '');
    const data = unlessMissing(() => readFileSync(join(author.userHome, 'site', path)));
    return new Response(data, {
      status: data ? 200 : 404,
      headers: { 'content-type': 'application/octet-stream' },
    });
  });
  return `${url}/skills`;
}

describe('a static index', () => {
  test('claw installs and updates from it with the signature, and `skills add` installs from it', async () => {
    const [author, user] = [authorOf({ 'scripts/run.sh': 'echo one\n' }), new InProcessHome()];
    writeFiles(author, 'bye', { 'SKILL.md': skillText('bye', { 'claw-scope': 'ann' }) });
    for (const skill of ['hello', 'bye']) await author.run('skill', 'publish', skill, '--index', 'site');
    const url = await host(author);
    expect(await user.run('skill', 'install', `${url}#hello`, '--yes')).toContain(
      await author.run('key', 'show'),
    );

    editFile(author, 'hello/SKILL.md', '1.0.0', '1.1.0');
    await author.run('skill', 'publish', 'hello', '--index', 'site');
    expect(await user.run('skill', 'update', '--yes')).toMatch(/Installed .*hello 1\.1\.0/);

    await promisify(execFile)(join(ROOT, 'node_modules/.bin/skills'), ['add', url, '-y', '-a', 'codex'], {
      cwd: user.userHome,
      env: { ...user.env, DISABLE_TELEMETRY: '1' },
    });
    expect(readFileSync(join(user.userHome, '.agents/skills/hello/scripts/run.sh'), 'utf8')).toBe(
      'echo one\n',
    );
    expect(existsSync(join(user.userHome, '.agents/skills/bye/SKILL.md'))).toBe(true);
  });

  test('a version never changes or goes back, and another key is asked about', async () => {
    const author = authorOf();
    const publish = ['skill', 'publish', 'hello', '--index', 'site'];
    await author.run(...publish, '--dry-run');
    expect(existsSync(join(author.userHome, 'site'))).toBe(false);
    await author.run(...publish);
    const before = readFileSync(join(author.userHome, INDEX), 'utf8');
    await author.run(...publish);

    editFile(author, 'hello/SKILL.md', 'Say hello', 'Say hi');
    expect(await refusal(author, ...publish)).toContain('a version never changes');
    editFile(author, 'hello/SKILL.md', '1.0.0', '0.9.0');
    expect(await refusal(author, ...publish)).toContain('which is newer');
    editFile(author, 'hello/SKILL.md', '0.9.0', '1.0.1');
    author.env.CLAW_SIGNING_KEY = await author.run('key', 'new');
    expect(await refusal(author, ...publish)).toContain('does not know this signing key');
    expect(readFileSync(join(author.userHome, INDEX), 'utf8')).toBe(before);
    await author.run(...publish, '--yes');
  });

  test('a file that is no index is not written over, and the site is never packed into the skill', async () => {
    const author = authorOf();
    writeFiles(author, '.', { [INDEX]: '{"skills": []}' });
    expect(await refusal(author, 'skill', 'publish', 'hello', '--index', 'site')).toContain(
      'is not a skills index',
    );
    expect(await refusal(author, 'skill', 'publish', 'hello', '--index', 'hello/site')).toContain(
      'inside the skill',
    );
  });
});

describe('ClawHub', () => {
  async function setUp() {
    const hub = await startClawHub({ tokens: { 'token-of-ann': 'ann' } });
    const config = { registry: { clawhub: hub.url } };
    const author = authorOf({ 'scripts/run.sh': 'echo one\n', 'skill-card.md': 'A card' }, config);
    author.env.CLAWHUB_TOKEN = 'token-of-ann';
    return { hub, author, user: new InProcessHome(config) };
  }
  const publish = ['skill', 'publish', 'hello', '--clawhub'];

  test('nothing is sent until the author agrees to MIT-0, which --yes does not do', async () => {
    const { hub, author } = await setUp();
    editFile(author, 'hello/SKILL.md', 'metadata:', 'license: GPL-3.0\nmetadata:');
    expect(await refusal(author, ...publish, '--yes')).toMatch(/MIT-0[^]*GPL-3\.0[^]*--accept-mit0/);
    await author.run(...publish, '--accept-mit0', '--dry-run');
    expect(hub.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  });

  test('a published skill installs by the printed command, with its signature intact', async () => {
    const { hub, author, user } = await setUp();
    const said = await author.run(...publish, '--accept-mit0', '--changelog', 'First');
    expect(hub.published).toMatchObject([{ slug: 'hello', version: '1.0.0', changelog: 'First' }]);
    expect(Object.keys(hub.skills[0].versions[0].files)).toEqual([
      'SKILL.md',
      'scripts/run.sh',
      'claw-signature.json',
    ]);

    const install = /with: claw (.+)$/.exec(said)[1].split(' ');
    expect(await user.run(...install, '--yes')).toContain(await author.run('key', 'show'));
    expect(await refusal(author, ...publish, '--accept-mit0')).toContain('Version already exists');
  });

  test('a missing or wrong token names the fix, and a redirect is not followed', async () => {
    const { hub, author } = await setUp();
    const moved = await listen(() => Response.redirect(`${hub.url}/api/v1/whoami`));
    await refusal(author, ...publish, '--accept-mit0', '--registry', moved.url);
    expect([moved.requests.length, hub.requests.length]).toEqual([1, 0]);
    for (const token of ['', 'wrong']) {
      author.env.CLAWHUB_TOKEN = token;
      expect(await refusal(author, ...publish, '--accept-mit0')).toContain('claw secret set CLAWHUB_TOKEN');
    }
  });
});

describe('a registry', () => {
  test('publishing needs a login, and new, pack and a dry run ask the registry ahead of it', async () => {
    const author = authorOf();
    const { url, token } = await startRegistry();
    const publish = ['skill', 'publish', 'hello', '--registry', url];
    expect(await refusal(author, ...publish)).toContain(`claw login --registry ${url}`);
    await author.run('login', '--registry', url, '--token', token);
    await author.run(...publish, '--dry-run');
    expect(await author.run(...publish)).toContain(`claw skill install hello --registry ${url}`);

    const warning = (text) => ({ code: 0, stderr: expect.stringContaining(text) });
    expect(await refusal(author, ...publish, '--dry-run')).toContain('Raise the version');
    expect(await author.try('skill', 'pack', 'hello', '--registry', url)).toMatchObject(warning('already'));
    expect(await author.try('plugin', 'new', 'p/hello', '--registry', url)).toMatchObject(
      warning('@YOU/hello'),
    );

    editFile(author, 'hello/SKILL.md', '1.0.0', '1.0.1');
    author.env.CLAW_SIGNING_KEY = await author.run('key', 'new');
    expect(await refusal(author, ...publish)).toContain('does not know this signing key');
  });

  test('with none set, publish names the ways that there are and picks none', async () => {
    expect(await refusal(authorOf(), 'skill', 'publish', 'hello')).toMatch(
      /--registry URL.*--index.*--clawhub/,
    );
  });

  test('a scope that is bound to a registry is never published to the usual one', async () => {
    const closed = () => listen(() => Response.json({ error: 'Closed.' }, { status: 403 }));
    const [usual, bound] = [await closed(), await closed()];
    const files = { 'SKILL.md': skillText('hello', { 'claw-scope': 'acme' }) };
    const author = authorOf(files, { registry: { url: usual.url, scopes: { '@acme': bound.url } } });
    expect(await refusal(author, 'skill', 'publish', 'hello')).toContain(
      '@acme/hello 1.0.0 was not published: Closed.',
    );
    expect(usual.requests).toEqual([]);
  });
});
