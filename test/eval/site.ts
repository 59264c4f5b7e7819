import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { SiteRequest, Task } from './task.ts';

/** Serves a task's site on loopback, and notes each request. */
export async function startSite(answer: Task['site']) {
  const requests: SiteRequest[] = [];
  async function serve(incoming: Request): Promise<Response> {
    const { pathname: path, searchParams: query } = new URL(incoming.url);
    const request = { method: incoming.method, path, query, body: await incoming.text() };
    requests.push(request);
    return answer?.(request) ?? new Response('Not found', { status: 404 });
  }
  const listener = getRequestListener(serve, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}`, requests, close: () => server.close().closeAllConnections() };
}

export function page(title: string, body: string): Response {
  const html = `<!doctype html><html><head><title>${title}</title></head><body><main><h1>${title}</h1>${body}</main></body></html>`;
  return new Response(html, { headers: { 'content-type': 'text/html; charset=utf-8' } });
}
