import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { fetchBytes, openRequest } from './http.ts';

const timeoutMs = 30_000;

async function serve(listener: RequestListener): Promise<{ url: URL; close(): Promise<unknown> }> {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/secret-token`);
  return { url, close: () => once(server.close(), 'close') };
}

test('a redirect comes back as it is', async () => {
  const { url } = await serve((_, response) => response.writeHead(302, { location: '/next' }).end('Moved'));
  const { status, headers, bytes } = await fetchBytes(url, { timeoutMs });
  expect([status, headers.location, bytes.toString()]).toEqual([302, '/next', 'Moved']);
});

test('a request that found nobody listening says that it was not sent, and does not name its path', async () => {
  const server = await serve(() => undefined);
  await server.close();
  await expect(fetchBytes(server.url, { timeoutMs })).rejects.toMatchObject({
    code: 'ECONNREFUSED',
    reached: false,
    message: expect.not.stringContaining('secret-token'),
  });
});

test.for<[string, RequestListener]>([
  ['before', (request) => request.socket.destroy()],
  ['in the middle of', (request, response) => response.write('Half', () => request.socket.destroy())],
])('a connection that breaks %s the answer may have been acted on', async ([, listener]) => {
  const { url } = await serve(listener);
  await expect(fetchBytes(url, { method: 'POST', body: 'Hi', timeoutMs })).rejects.toMatchObject({
    reached: true,
  });
});

test('an answer that is too large, and one that never ends, each have their code', async () => {
  const { url } = await serve((_, response) => response.write('x'.repeat(100)));
  await expect(fetchBytes(url, { timeoutMs, maxBytes: 99 })).rejects.toMatchObject({ code: 'TOO_LARGE' });
  await expect(fetchBytes(url, { timeoutMs: 50 })).rejects.toMatchObject({ code: 'TIMEOUT' });
});

test("the caller's signal ends a request that is waiting", async () => {
  const stop = new AbortController();
  const { url } = await serve(() => stop.abort(new Error('Stopped')));
  await expect(fetchBytes(url, { timeoutMs, signal: stop.signal })).rejects.toThrow('Stopped');
});

test('a request with addresses goes to them, under its own name', async () => {
  const { url } = await serve((request, response) => response.end(request.headers.host));
  url.hostname = 'tea.test';
  expect(await text(await openRequest(url, { addresses: ['127.0.0.1'] }))).toBe(url.host);
});
