import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { listen } from '../../../../test/fakes/listen.ts';
import { resolveTestNames } from '../../../../test/support/internet.ts';
import { html, needsChromium, refOf, startBrowser } from './support.ts';

needsChromium();

/** Counts whatever arrives at one port by TCP, and at another by UDP. */
async function startUngranted() {
  const arrivals = [];
  const tcp = createServer((socket) => (arrivals.push('tcp'), socket.destroy()));
  const udp = createSocket('udp4', () => arrivals.push('udp'));
  await Promise.all([
    once(tcp.listen(0, '127.0.0.1'), 'listening'),
    once(udp.bind(0, '127.0.0.1'), 'listening'),
  ]);
  onTestFinished(() => void (tcp.close(), udp.close()));
  return { arrivals, port: tcp.address().port, udpPort: udp.address().port };
}

const tryEverything = ({ port, udpPort }) => `<img src="http://127.0.0.1:${port}/"><script type=module>
  const ended = (target, ...events) => new Promise((done) => events.forEach((name) => target.addEventListener(name, done)));
  const attempt = "fetch('http://127.0.0.1:${port}/').catch(() => {})";
  const script = (code) => URL.createObjectURL(new Blob([code], { type: 'text/javascript' }));
  const call = new RTCPeerConnection({ iceServers: [
    { urls: 'stun:127.0.0.1:${udpPort}' },
    { urls: 'turn:127.0.0.1:${port}?transport=tcp', username: 'a', credential: 'b' },
  ] });
  call.createDataChannel('');
  call.setLocalDescription();
  await Promise.allSettled([
    fetch('https://intranet.test:${port}/'),
    ended(new WebSocket('ws://localhost:${port}/'), 'close'),
    ended(new Worker(script(attempt + '.then(() => postMessage(1))')), 'message'),
    navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready),
    new WebTransport('https://127.0.0.1:${udpPort}/').ready,
    // On a machine with no network it never begins.
    Promise.race([ended(call, 'icecandidate'), new Promise((done) => setTimeout(done, 300))]),
  ]);
  document.body.append('All tried');
</script>`;

test('an ungranted loopback server is refused by address, name, redirect and all that a page can do', async () => {
  resolveTestNames();
  const other = await startUngranted();
  const live = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(live, 'listening');
  onTestFinished(() => live.close());
  const liveHost = `127.0.0.1:${live.address().port}`;
  const site = await listen(({ url }) => {
    if (url.endsWith('/away')) return Response.redirect(`http://127.0.0.1:${other.port}/`);
    if (!url.endsWith('/worker.js'))
      return html(`${tryEverything(other)}<script>window.kept = new WebSocket('ws://${liveHost}')</script>`);
    const code = `oninstall = (event) => event.waitUntil(fetch('http://127.0.0.1:${other.port}/').catch(() => {}))`;
    return new Response(code, { headers: { 'content-type': 'text/javascript' } });
  });
  const gateway = await listen(() => html('claw'));
  const claw = await startBrowser({ gateway: gateway.url });
  for (const url of [site.url, gateway.url, liveHost]) claw.grant(url);
  const open = (url, input) => claw.browse('open', { url }, input);

  expect(await open(`http://127.0.0.1:${other.port}/`)).toContain('The owner said no');
  expect(await open(`http://intranet.test:${other.port}/`)).toContain('The owner said no');
  expect(await open(gateway.url)).toContain("claw's own gateway");
  for (const url of [
    `file://${import.meta.filename}`,
    'chrome://version',
    'javascript:alert(1)',
    `view-source:${site.url}`,
  ]) {
    expect(await open(url)).toContain('only http and https');
  }
  expect(await open(`${site.url}/away`)).toContain(`claw grant add --host 127.0.0.1:${other.port}`);
  await open(site.url);
  expect(await claw.browse('wait', { text: 'All tried' })).not.toContain('Timeout');
  expect(site.requests.map(({ url }) => url)).toContain(`${site.url}/worker.js`);

  // A connection ends with its grant.
  await expect.poll(() => live.clients.size).toBe(1);
  await (
    await claw.kernel.load('commands', 'grants')
  )(`revoke host ${liveHost}`, { conversation: { agent: 'main' } });
  await claw.browse('snapshot');
  await expect.poll(() => live.clients.size).toBe(0);

  expect(other.arrivals).toEqual([]);
  expect(gateway.requests).toEqual([]);
  expect(claw.questions).toHaveLength(2);
});

test('after a page is read, memory in a URL or a form is stopped at the approval, and links never ask', async () => {
  const resolved = resolveTestNames();
  const proxy = await listen(({ url }) =>
    html(
      url.startsWith('http://news.test')
        ? '<a href="http://blog.test/post?id=1">Post</a><input aria-label=Search><iframe src="http://ads.test/"></iframe>'
        : `<a href="http://far.test/page">Further</a><input aria-label=Secret oninput="fetch('/typed?' + this.value)">`,
    ),
  );
  const claw = await startBrowser({ config: { browser: { proxy: proxy.url } } });
  claw.write('notes.txt', 'PIN 4711');

  const news = await claw.browse('open', { url: 'http://news.test/' }, { text: 'Read http://news.test/' });
  await claw.browse('type', { ref: refOf(news, 'Search'), text: 'kettles' });
  const post = await claw.browse('click', { ref: refOf(news, 'Post') });
  expect(post).toContain('<http://blog.test/post?id=1>');
  expect(await claw.browse('snapshot', { links: true })).toContain('<http://far.test/page>');
  expect(await claw.browse('open', { url: 'http://far.test/page' })).toContain('Further');
  expect(claw.questions).toEqual([]);

  expect(await claw.browse('open', { url: 'http://evil.test/?pin=4711' })).toContain('The owner said no');
  expect(await claw.browse('press', { key: 'Control+Shift+V' })).toContain('does not paste');
  expect(await claw.browse('press', { key: 'P+I+N' })).toContain('is not one key');
  // The field is in another site's frame, on a page of the site that the owner named.
  const ref = refOf(await claw.browse('open', { url: 'http://news.test/' }), 'Secret');
  expect(await claw.browse('type', { ref, text: 'PIN 4711' })).toContain('The owner said no');
  claw.answers.push('Always');
  await claw.browse('type', { ref, text: 'hello' });
  await claw.browse('type', { ref, text: 'again' });

  expect(claw.questions).toEqual([
    expect.stringContaining('http://evil.test/?pin=4711'),
    expect.stringMatching(/type this into a page of ads\.test[^]*PIN 4711/),
    expect.stringContaining('hello'),
  ]);
  await expect.poll(() => proxy.requests.map(({ url }) => url)).toContain('http://ads.test/typed?again');
  expect(proxy.requests.filter(({ url }) => url.includes('4711'))).toEqual([]);
  expect(new Set(resolved)).toEqual(new Set(['news.test', 'ads.test', 'blog.test', 'far.test']));
});
