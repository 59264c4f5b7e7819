// The built scripts of the bundled skills, against loopback fakes.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { describe, expect, test } from 'vitest';
import { startOpenMeteo, startSite } from '../../../../test/fakes/sites.ts';
import { ROOT } from '../../../../test/support/home.ts';

/** Runs a skill's script. Resolves to its output, and rejects with its message when it fails. */
function script(skill, { always = [], cwd = tempDir(), env = {} } = {}) {
  const main = join(ROOT, 'skills', skill, 'dist/main.mjs');
  return (...args) =>
    new Promise<string>((resolve, reject) =>
      execFile(process.execPath, [main, ...args, ...always], { cwd, env }, (error, stdout, stderr) =>
        error ? reject(new Error(stderr)) : resolve(stdout.trimEnd()),
      ),
    );
}

describe('weather', () => {
  async function start() {
    const site = await startOpenMeteo();
    return {
      site,
      weather: script('weather', {
        always: ['--api', site.url, '--geocoding-api', site.url],
        env: { TZ: 'America/Los_Angeles' },
      }),
    };
  }

  test('gives the present, the days and the hours, and names other places of that name', async () => {
    const { weather } = await start();
    expect((await weather('paris', '--days', '1', '--hours', '1')).split('\n')).toEqual([
      'Paris, Île-de-France, France (times in Europe/Paris)',
      'Now, Mon 2027-01-04 10:15: light rain, 7.5 °C, feels like 5 °C, humidity 80 %, wind 12 km/h',
      'Mon 2027-01-04: light rain, -1 °C to 9 °C, precipitation 3.1 mm (chance unknown), gusts 40 km/h, UV 1.2, sun 08:43 to 17:07',
      'Mon 2027-01-04 10:00: light rain, 7.5 °C, precipitation 0.2 mm (chance 70 %), wind 12 km/h',
      'Other places of that name: Paris, Texas, United States',
      'Data: Open-Meteo.com',
    ]);
  });

  test.for([
    ['Paris, texas, USA', '33.66'],
    ['Paris, ile-de-france', '48.85'],
    ['--at=-33.9, 18.4', '-33.9'],
  ])('finds %s', async ([place, latitude]) => {
    const { site, weather } = await start();
    expect(await weather(place, '--imperial')).toContain('°F');
    expect(site.requests.at(-1).searchParams.get('latitude')).toBe(latitude);
  });

  test.for([
    [['Atlantis&name=Paris'], 'No place is called "Atlantis&name=Paris"'],
    [['Paris, TX'], 'Write one of these: Paris, Île-de-France, France; Paris, Texas, United States.'],
    [['Paris', '--days', '17'], '--days must be a whole number from 1 to 16'],
    [['--at=95,0'], 'Latitude must be in range'],
  ])('says what is wrong with %j', async ([args, message]) => {
    await expect((await start()).weather(...[args].flat())).rejects.toThrow(message);
  });
});

describe('feeds-digest', () => {
  const item = (day) =>
    `<item><title>Post ${day}</title><guid>p${day}</guid><pubDate>${day} Jan 2027 10:00:00 GMT</pubDate></item>`;
  const rss = (title, ...days) => ({
    type: 'application/rss+xml',
    body: `<?xml version="1.0"?><rss version="2.0"><channel><title>${title}</title>${days.map(item).join('')}</channel></rss>`,
  });
  const posts = (text) => text.match(/(?<=Post )\d+/g)?.map(Number) ?? [];

  test('follows the feed that a page announces, and shows each item once', async () => {
    const site = await startSite({
      '/': { body: '<link rel="alternate" type="application/rss+xml" href="/rss">' },
      '/rss': rss('Blog', 1, 2, 3, 4, 5),
    });
    const feeds = script('feeds-digest');
    expect(await feeds('add', site.url)).toBe(`Following Blog (${site.url}/rss).`);
    expect(await feeds('add', `${site.url}/rss`)).toContain('followed already');
    expect(posts(await feeds('new', '--peek'))).toEqual([5, 4, 3]);
    expect(posts(await feeds('new'))).toEqual([5, 4, 3]);
    expect(await feeds('new')).toBe('Nothing new.');
    site.routes['/rss'] = rss('Blog', 6, 6, 5, 1);
    expect(posts(await feeds('new'))).toEqual([6]);
    await feeds('remove', `${site.url}/rss`);
    expect(await feeds('list')).toBe('feeds.json has no feeds.');
  });

  test('loses nothing to the limit or to a feed that is down', async () => {
    const site = await startSite({ '/a': rss('A', 1, 2, 3), '/b': rss('B', 11), '/c': rss('C', 21) });
    const feeds = script('feeds-digest');
    for (const path of ['/a', '/b', '/c']) await feeds('add', site.url + path);
    site.routes['/c'] = { status: 503 };
    const first = await feeds('new', '--limit', '2');
    expect(posts(first)).toEqual([3, 11]);
    expect(first).toMatch(/Kept for the next run: 2 more items\.\n\nFAILED \S+\/c: .*HTTP 503/);
    site.routes['/c'] = rss('C', 21);
    expect(posts(await feeds('new'))).toEqual([2, 1, 21]);
  });

  const ATOM = `<feed xmlns="http://www.w3.org/2005/Atom"><title>Café</title><entry><id>1</id><title type="html">It&amp;#8217;s &amp;lt;b&amp;gt;</title>
    <link rel="replies" href="/comments"/><link href="/post?a=1&amp;b=2"/><updated>2027-01-04T10:00:00Z</updated>
    <content type="xhtml"><div><p>One <b>two</b></p></div></content></entry></feed>`;
  const RSS = `<rss><channel><title>Café</title><item><title><![CDATA[It&#8217;s <b>]]></title><link>/post?a=1&amp;b=2</link>
    <pubDate>Mon, 04 Jan 2027 10:00:00 +0000</pubDate><description><![CDATA[<style>p{}</style><p>One</p><p>two</p>]]></description></item></channel></rss>`;
  const RDF = `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
    xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>Café</title></channel><item><title>It&#8217;s &lt;b&gt;</title><link>/post?a=1&amp;b=2</link>
    <dc:date>2027-01-04</dc:date><description>One two</description></item></rdf:RDF>`;

  test.for([
    ['Atom', ATOM],
    ['RSS 2.0', RSS],
    ['RSS 1.0', RDF],
    ['a BOM, a blank line and CRLF', `\uFEFF\r\n<?xml version="1.0"?>\r\n${RSS.replaceAll('\n', '\r\n')}`],
    ['Latin-1', Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${RSS}`, 'latin1')],
  ])('reads %s', async ([, body]) => {
    const site = await startSite({ '/feed': { type: 'text/xml', body } });
    expect(await script('feeds-digest')('show', `${site.url}/feed`)).toBe(
      `## Café\n- It’s <b> (2027-01-04)\n  ${site.url}/post?a=1&b=2\n  One two`,
    );
  });

  test('refuses what is no feed, and leaves a state file that it cannot read as it is', async () => {
    const site = await startSite({ '/': { body: '<html>Hello</html>' }, '/rss': rss('A', 1) });
    const cwd = tempDir();
    const feeds = script('feeds-digest', { cwd });
    await expect(feeds('add', site.url)).rejects.toThrow('is not an RSS or Atom feed');
    writeFileSync(join(cwd, 'feeds.json'), '{"version":2}');
    await expect(feeds('add', `${site.url}/rss`)).rejects.toThrow('feeds.json cannot be read');
    expect(readFileSync(join(cwd, 'feeds.json'), 'utf8')).toBe('{"version":2}');
  });
});

describe('github', () => {
  const issue = {
    number: 7,
    title: 'Crash',
    user: { login: 'ann', id: 1 },
    labels: [{ name: 'bug' }],
    body: 'It falls over',
    node_id: 'x',
  };
  const link =
    '<https://api.example/issues?per_page=1&page=2>; rel="next", <https://api.example/issues?page=9>; rel="last"';
  const start = () =>
    startSite({
      '/repos/o/r/issues': { body: [issue], headers: { link } },
      '/repos/o/r/issues/7': { body: issue },
      '/search/issues': (query) =>
        query.get('q') === 'repo:o/r a=b' ? { body: { total_count: 1, items: [issue] } } : { status: 422 },
      '/repos/o/r/pulls/8': (_, { headers }) =>
        headers.accept === 'application/vnd.github.diff'
          ? { type: 'text/plain', body: '+new' }
          : { body: {} },
      '/repos/o/private': (_, { headers }) =>
        headers.authorization === 'Bearer t0ken' ? { body: { full_name: 'o/private' } } : { status: 404 },
      '/users/ann': {
        status: 403,
        headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1800000000' },
      },
    });

  test('shows the fields that matter, of lists, searches and single things', async () => {
    const github = script('github', { always: ['--api', (await start()).url] });
    const line = '{"number":7,"title":"Crash","user.login":"ann","labels.name":["bug"]}';
    expect(await github('repos/o/r/issues')).toBe(`${line}\n[There is more: add page=2]`);
    expect(await github('search/issues', 'q=repo:o/r a=b')).toBe(line);
    expect(await github('/repos/o/r/issues/7')).toContain('"body":"It falls over"');
    expect(await github('repos/o/r/issues/7', '--fields', 'user.id')).toBe('{"user.id":1}');
    expect(await github('repos/o/r/pulls/8', '--as', 'diff')).toBe('+new');
  });

  test('uses a token when one is set, and explains a private repository and the rate limit', async () => {
    const always = ['--api', (await start()).url];
    expect(await script('github', { always, env: { GH_TOKEN: 't0ken' } })('repos/o/private')).toContain(
      'o/private',
    );
    await expect(script('github', { always })('repos/o/private')).rejects.toThrow(
      'private and no token is set',
    );
    await expect(script('github', { always })('users/ann')).rejects.toThrow('used up until 2027-01-15T08:00');
  });
});
