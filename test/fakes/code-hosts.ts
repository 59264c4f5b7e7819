// Sites for `startStandIns`: as much of a git host, npm's registry and PyPI as the real programs need.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { tempDir } from '@claw/core/testing';
import { writeTarball } from '@claw/registry/client';

/** Repositories with one commit each. Anyone may fetch, and one of `accounts` (`name:password`) may push. */
export function gitHost(repositories: string[], accounts: string[] = []) {
  const root = tempDir();
  const git = (repository, ...args) =>
    execFileSync('git', ['-C', join(root, `${repository}.git`), ...args], {
      encoding: 'utf8',
      input: '',
    }).trim();
  for (const repository of repositories) {
    execFileSync('git', ['init', '-q', '--bare', '-b', 'main', join(root, `${repository}.git`)]);
    const author = ['-c', 'user.name=a', '-c', 'user.email=a@example.com'];
    const commit = git(repository, ...author, 'commit-tree', '-m', 'first', git(repository, 'mktree'));
    git(repository, 'update-ref', 'refs/heads/main', commit);
  }

  function site({ method, url, headers, body }) {
    const isKnown = accounts.some((account) => headers.authorization === `Basic ${btoa(account)}`);
    if (!isKnown && (headers.authorization || url.href.endsWith('git-receive-pack')))
      return new Response('', { status: 401, headers: { 'www-authenticate': 'Basic realm="git"' } });
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: headers['git-protocol'],
      REMOTE_USER: 'someone',
      REQUEST_METHOD: method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
    };
    const output = execFileSync('git', ['http-backend'], { env, input: body });
    const end = output.indexOf('\r\n\r\n');
    const lines = String(output.subarray(0, end)).split('\r\n');
    return new Response(output.subarray(end + 4), { headers: lines.map((line) => line.split(': ')) });
  }
  return { site, git };
}

/** Version 1.0.0 of each of these packages, which exports its name. */
export async function npmRegistry(names: string[]) {
  const tarballs = new Map();
  for (const name of names) {
    const files = {
      'package.json': JSON.stringify({ name, version: '1.0.0' }),
      'index.js': `module.exports = '${name}';`,
    };
    const entries = Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]);
    tarballs.set(name, await writeTarball(new Map(entries), 'package'));
  }
  const audits = [];

  function site({ method, url, headers, body }) {
    if (method === 'POST' && url.pathname === '/-/npm/v1/security/advisories/bulk') {
      audits.push(JSON.parse(headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body));
      return Response.json({});
    }
    const [, name, file] = url.pathname.split('/');
    if (!tarballs.has(name)) return undefined;
    if (file) return new Response(tarballs.get(name));
    const dist = {
      tarball: `${url.origin}/${name}/-/${name}-1.0.0.tgz`,
      integrity: `sha512-${hash('sha512', tarballs.get(name), 'base64')}`,
    };
    const versions = { '1.0.0': { name, version: '1.0.0', dist } };
    return Response.json({ name, 'dist-tags': { latest: '1.0.0' }, versions });
  }
  return { site, audits };
}

const MAKE_WHEEL = `
import io, sys, zipfile
name, out = sys.argv[1], io.BytesIO()
with zipfile.ZipFile(out, 'w') as wheel:
    wheel.writestr(f'{name}.py', f'print("{name}")')
    wheel.writestr(f'{name}-1.0.dist-info/METADATA', f'Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0\\n')
    wheel.writestr(f'{name}-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
    wheel.writestr(f'{name}-1.0.dist-info/RECORD', '')
sys.stdout.buffer.write(out.getvalue())`;

/** Both of PyPI's hosts, with one package, which prints its name. Its index sets a cookie, as one behind a CDN may. */
export function pypiSites(name: string) {
  const wheel = execFileSync('python3', ['-c', MAKE_WHEEL, name]);
  const file = `${name}-1.0-py3-none-any.whl`;
  const link = `<a href="https://files.pythonhosted.org/packages/${file}#sha256=${hash('sha256', wheel)}">${file}</a>`;
  const headers = { 'content-type': 'text/html', 'set-cookie': 'visit=1' };
  return {
    'pypi.org': ({ url }) =>
      url.pathname === `/simple/${name}/` ? new Response(link, { headers }) : undefined,
    'files.pythonhosted.org': () => new Response(wheel),
  };
}
