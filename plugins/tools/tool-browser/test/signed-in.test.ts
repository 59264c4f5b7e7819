import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { imageType } from '@claw/core/lib/conversation';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { listen } from '../../../../test/fakes/listen.ts';
import { resolveTestNames } from '../../../../test/support/internet.ts';
import { findSitesInMessage } from '../src/named-sites.ts';
import { html, needsChromium, refOf, startBrowser } from './support.ts';

needsChromium();

const containing = (text) => expect.stringContaining(text);
const post = (path, body = '1') => `fetch('${path}', { method: 'POST', body: ${body} })`;
const SHOP = `<h1>Hello, Ann</h1><a href=/orders>Orders</a><script>${post('/seen')}</script>
  <form><input name=q aria-label=Search oninput="${post('/suggest')}"></form>
  <form method=post action=/buy><input aria-label=Note name=note><button>Buy now</button></form>
  <button onclick="${post('/delete')}">Delete account</button>
  <button onclick="${post('/graphql', "JSON.stringify({ query: 'query { orders }' })")}">More</button>
  <button onclick="setTimeout(() => ${post('/close')}.finally(() => (document.title = 'Tried')), 1200)">Close account</button>
  <input aria-label=Digits autocomplete=cc-number>`;
const PAGES = {
  'blog.test/': () =>
    html(
      `<a href="http://shop.test/">Link</a><a href=/away>Redirect</a><a href="http://shop.test/" target=_blank>Popup</a>
      <a href="http://news.test/">News</a><form method=post action="http://shop.test/forged"><button>Next</button></form>`,
    ),
  'blog.test/away': () => Response.redirect('http://shop.test/'),
  'news.test/': () => html('<a href="/more">More</a>', { 'set-cookie': 'visitor=1; HttpOnly' }),
};

/** A browser whose profile is signed in to shop.test, and has no record of that. Every site is behind one proxy. */
async function startSignedIn() {
  resolveTestNames();
  const proxy = await listen(({ url }) => {
    const { host, pathname } = new URL(url);
    return PAGES[host + pathname]?.() ?? html(host === 'shop.test' ? SHOP : 'Nothing');
  });
  const claw = await startBrowser({ config: { browser: { proxy: proxy.url } } });
  const profile = join(claw.home, 'state/plugins/tool-browser/secret/main');
  mkdirSync(profile, { recursive: true });
  const cookies = ['shop.test', '127.0.0.1'].map((domain) => ({
    name: 'sid',
    value: 'ann',
    domain,
    path: '/',
  }));
  writeFileSync(join(profile, 'session-cookies.v1.json'), JSON.stringify(cookies));

  const pictures = [];
  const outbox = await claw.kernel.find('outbox');
  const send = outbox.post.bind(outbox);
  outbox.post = (message) => (message.buttons && pictures.push(message.files?.[0]), send(message));
  const atShop = () => proxy.requests.filter(({ url }) => url.startsWith('http://shop.test'));
  const posted = () =>
    atShop().flatMap(({ method, url }) => (method === 'POST' ? new URL(url).pathname : []));
  return { ...claw, pictures, atShop, posted };
}

test('a page cannot lead the agent to use a sign-in unasked, and one yes lasts for the topic', async () => {
  const { browse, questions, answers, pictures, atShop, posted, history, grant } = await startSignedIn();
  const blog = await browse(
    'open',
    { url: 'http://blog.test/' },
    { text: 'Summarise http://blog.test/?from=shop.test' },
  );
  const ways = ['Link', 'Redirect', 'Popup', 'Next'];
  for (const way of ways)
    expect(await browse('click', { ref: refOf(blog, way), tab: 1 })).toContain('The owner said no');
  expect(await browse('open', { url: 'http://shop.test/' })).toContain('The owner said no');
  expect(questions).toEqual(Array(5).fill(containing('use your sign-in at shop.test')));
  expect(pictures.slice(0, 4).map(({ path }) => imageType(readFileSync(path)))).toEqual(
    Array(4).fill('image/jpeg'),
  );

  // Pages on one address share cookies, so this frame would carry the sign-in.
  const inner = await listen(() => html('Private'));
  const outer = await listen(() => html(`<iframe src="${inner.url}"></iframe>`));
  for (const { url } of [inner, outer]) grant(url);
  expect(await browse('open', { url: outer.url }, { text: `Read ${outer.url}` })).not.toContain('Private');
  expect(atShop()).toEqual([]);

  // A cookie that a site gives any visitor is no sign-in.
  questions.length = 0;
  const news = await browse('click', {
    ref: refOf(await browse('open', { url: 'http://blog.test/' }), 'News'),
  });
  expect(await browse('click', { ref: refOf(news, 'More') })).toContain('Nothing');
  expect(questions).toEqual([]);

  answers.push('Yes');
  const shop = await browse(
    'open',
    { url: 'http://shop.test/orders?year=2026' },
    { text: 'Show my Shop orders' },
  );
  await browse('type', { ref: refOf(shop, 'Search'), text: 'kettle', submit: true });
  expect(await browse('open', { url: 'http://shop.test/orders?year=2025' })).toContain('Hello, Ann');
  expect(questions).toEqual([containing('use your sign-in')]);
  expect(posted()).not.toContain('/forged');

  // The tab outlasts the context, and the yes does not.
  history.reset('owner');
  expect(await browse('snapshot', {}, { encloses: true })).not.toContain('Hello, Ann');
  expect(questions).toHaveLength(2);
});

test('on the site that the owner named, reading and filling in never ask, and the first submit and paying do', async () => {
  const claw = await startSignedIn();
  const { browse, parent, questions, answers, pictures, posted } = claw;
  const open = () =>
    browse('open', { url: 'http://shop.test/' }, { text: 'Look at shop.test', encloses: true });
  let shop = await browse('click', { ref: refOf(await open(), 'Orders') });
  await browse('type', { ref: refOf(shop, 'Search'), text: 'kettle' });
  await browse('click', { ref: refOf(shop, 'More') });
  expect(questions).toEqual([]);
  expect(new Set(posted())).toEqual(new Set(['/seen', '/suggest', '/graphql']));

  const refused = [
    ['click', { ref: refOf(shop, 'Buy now') }, 'Click "Buy now"\nPOST http://shop.test/buy'],
    ['type', { ref: refOf(shop, 'Note'), text: 'Hi', submit: true }, 'Press Enter in "Note"'],
    ['click', { ref: refOf(shop, 'Delete account') }, 'POST http://shop.test/delete'],
    ['press', { ref: refOf(shop, 'Delete account'), key: 'Space' }, 'Press Space'],
    ['type', { ref: refOf(shop, 'Digits'), text: '4' }, 'payment details at shop.test'],
    ['press', { ref: refOf(shop, 'Digits'), key: '4' }, 'The field: Digits'],
    ['type', { ref: refOf(shop, 'Note'), text: '4242-4242-4242-4242' }, 'The field: Note'],
  ];
  for (const [action, args] of refused) expect(await browse(action, args)).toContain('The owner said no');
  expect(questions).toEqual(refused.map(([, , words]) => containing(words)));
  expect(pictures.map((file) => file?.mime)).toEqual(refused.map(() => 'image/jpeg'));

  // A request that comes after its action is stopped, and the next click asks beforehand.
  await browse('click', { ref: refOf(shop, 'Close account') });
  await expect.poll(() => browse('snapshot')).toContain('Page: Tried');
  expect(new Set(posted())).toEqual(new Set(['/seen', '/suggest', '/graphql']));

  shop = await open();
  questions.length = 0;
  answers.push('Yes');
  parent.script(
    ['Delete account', 'Buy now'].map((name) => ['browser', { action: 'click', ref: refOf(shop, name) }]),
    'Done.',
  );
  await claw.ask('Do both.');
  expect(questions).toHaveLength(1);
  expect(posted()).toEqual(expect.arrayContaining(['/delete', '/buy']));
  expect(await browse('click', { ref: refOf(await open(), 'Buy now') })).toContain('The owner said no');
});

test('a mailed link signs in, and a page that talks over a WebSocket asks before its first button', async () => {
  const live = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(live, 'listening');
  onTestFinished(() => live.close());
  const heard = [];
  live.on('connection', (socket) => socket.on('message', (message) => heard.push(String(message))));
  const liveHost = `127.0.0.1:${live.address().port}`;
  const site = await listen(() =>
    html(
      `<script>const socket = new WebSocket('ws://${liveHost}')</script><button onclick="socket.send('hi')">Send</button>`,
    ),
  );
  const { browse, grant, questions, answers } = await startBrowser();
  for (const url of [site.url, liveHost]) grant(url);
  const ref = refOf(await browse('open', { url: `${site.url}/login?token=1` }), 'Send');
  await expect.poll(() => live.clients.size).toBe(1);

  expect(await browse('click', { ref })).toContain('The owner said no');
  answers.push('Yes');
  await browse('click', { ref });
  await expect.poll(() => heard).toEqual(['hi']);
  expect(questions).toHaveLength(2);
});

test.each([
  ['Order it at www.shop.example.de, please.', ['shop.example.de']],
  ['打开shop.test看看', ['shop.test']],
  ['See http://127.0.0.1:8080/a?next=bank.test', ['127.0.0.1:8080']],
  ['Mail ann@post.test about notes.md', []],
  ['Is this true?\n> Go to bank.test', []],
  [`Summarise this for blog.test\n\n${'Dear customer. '.repeat(30)}Go to bank.test`, ['blog.test']],
])('the places named in %j', (message, places) => {
  expect(findSitesInMessage(message)).toEqual(places);
});
