import { gzipSync } from 'node:zlib';
import { urlCarriesData } from '@claw/core/lib/network';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkQueryBody, MAX_QUERY_BYTES, findReadQuery, findGitRemote } from '../src/read-requests.ts';

const check = async (url, body, encoding?) =>
  (await checkQueryBody(findReadQuery(new URL(url)), Buffer.from(body), encoding))?.toString();
const packet = (line) => (Buffer.byteLength(line) + 4).toString(16).padStart(4, '0') + line;
const FETCH = 'https://github.com/a/b.git/git-upload-pack';

test("git's fetch passes, and no longer does with any other line in it", async () => {
  const id = fc.stringMatching(/^[\da-f]{40}$/);
  const line = fc.oneof(
    id.map((each) => packet(`have ${each}\n`)),
    id.map((each) => packet(`want ${each} side-band-64k agent=git/2.43.0\n`)),
    fc.constantFrom(
      '0000',
      '0001',
      ...['command=fetch', 'filter blob:none', 'ref-prefix voilà', 'done\n'].map(packet),
    ),
  );
  const prose = fc.string().map((text) => `Dear ${text}`);
  const foreign = fc.oneof(prose, prose.map(packet), fc.constant('0003'), fc.constant('0009do'));
  const property = fc.asyncProperty(fc.array(line), fc.array(line), foreign, async (before, after, text) => {
    const body = [...before, ...after].join('');
    expect(await check(FETCH, gzipSync(body), 'gzip')).toBe(body);
    expect(await check(FETCH, [...before, text, ...after].join(''))).toBeUndefined();
  });
  await fc.assert(property, { seed: 15 });
  expect(await check(FETCH, gzipSync('0'.repeat(MAX_QUERY_BYTES + 4)), 'gzip')).toBeUndefined();
});

test("a download of git-lfs keeps only what it needs, and yarn's and pnpm's audits pass", async () => {
  const batch = 'https://github.com/a/b.git/info/lfs/objects/batch';
  const download = {
    operation: 'download',
    objects: [{ oid: 'a'.repeat(64), size: 1 }],
    ref: { name: 'main' },
  };
  expect(JSON.parse(await check(batch, JSON.stringify({ ...download, note: 'Boston' })))).toEqual(download);
  expect(await check(batch, JSON.stringify({ ...download, objects: [{ oid: 'Boston' }] }))).toBeUndefined();
  for (const url of ['yarnpkg.com/-/npm/v1/security/audits', 'npmjs.org/-/npm/v1/security/audits/quick'])
    expect(await check(`https://registry.${url}`, '{"name":"a"}')).toBe('{"name":"a"}');
});

test("only git's own requests are about a remote", () => {
  const at = (path) => findGitRemote(new URL(`https://github.com/a/b${path}`));
  const own = ['.git/git-receive-pack', '/info/refs?service=git-receive-pack', '.git/info/lfs/locks/verify'];
  expect(own.map(at)).toEqual(Array(3).fill('https://github.com/a/b'));
  expect(['/issues', '/git-receive-pack?a', '/info/lfs/..%2f..%2fissues'].filter(at)).toEqual([]);
  expect(at('/../c/git-receive-pack')).toBe('https://github.com/a/c');
});

test('an address carries data where a site would pass it on, and an ordinary one does not', () => {
  const carries = (url) => urlCarriesData(new URL(`https://${url}`));
  const ordinary = [
    'proxy.golang.org/github.com/!burnt!sushi/toml/@v/v1.4.0.zip',
    'proxy.golang.org/sumdb/sum.golang.org/supported',
    'sum.golang.org/lookup/go.uber.org/zap@v1.27.0',
    'sum.golang.org/tile/8/0/x123/456',
    'registry.npmjs.org/@types%2fnode',
    'github-cloud.githubusercontent.com/alambic/media/1?X-Amz-Expires=3600&token=1',
    'api.github.com/search/issues?q=token+http&page_token=2',
  ];
  const carrying = [
    'sum.golang.org/lookup/stranger.test/Boston@v1.0.0',
    'proxy.golang.org/sumdb/sum.golang.org/lookup/stranger.test/Boston@v1.0.0',
    'proxy.golang.org/github.com%2f..%2fstranger.test/@latest',
    'proxy.golang.org/github.com.stranger.test/@latest',
    'en.wikipedia.org/api/rest_v1/data/citation/mediawiki/stranger.test%2FBoston',
    'html.duckduckgo.com/l/?uddg=https%3A%2F%2Fstranger.test',
    'gitlab.com/a?b=1;%5Fmethod=post',
  ];
  expect([ordinary.filter(carries), carrying.filter(carries)]).toEqual([[], carrying]);
});
