import { hash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Context, Route } from '@claw/core';
import { codeOf, DISK_FULL, isDiskFull, messageOf } from '@claw/core/lib';
import { splitHost } from '@claw/core/lib/rights';
import { dropSlowCallers } from '@claw/core/lib/callers';
import { createAdaptorServer } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { cors } from 'hono/cors';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]'];
/** @limit A request's body, unless its route sets another size. */
const MAX_BODY_MIB = 32;

/** Serves every `routes` contribution until the plugin stops, and returns the URL. */
export async function listen(ctx: Ctx, token: () => string): Promise<string> {
  const { port, bind } = ctx.config.gateway;
  const server = createAdaptorServer({
    fetch: createApp(ctx, token).fetch,
    overrideGlobalObjects: false,
  }) as Server;
  dropSlowCallers(server, (line) => ctx.log.warn(line));
  try {
    await once(server.listen(port, bind), 'listening');
  } catch (error) {
    if (codeOf(error) !== 'EADDRINUSE') throw error;
    const fix = 'Pick another with --port, or with `claw config set gateway.port N`.';
    throw new Error(`Port ${port} is in use. ${fix}`, { cause: error });
  }
  ctx.defer(async () => {
    server.close().closeAllConnections();
    await once(server, 'close');
  });
  return `http://${bind.includes(':') ? `[${bind}]` : bind}:${(server.address() as AddressInfo).port}`;
}

function createApp(ctx: Ctx, token: () => string): Hono {
  const { allowedOrigins } = ctx.config.gateway;
  const app = new Hono().use(checkCaller(ctx));
  if (allowedOrigins.length > 0) app.use(cors({ origin: allowedOrigins }));

  for (const { name, declaration } of ctx.list('routes')) {
    const [method = '', path = ''] = name.split(' ');
    if (!declaration.open) app.on(method, path, checkToken(token));
    app.on(method, path, async (c) =>
      withinLimit(c.req.raw, declaration.mostMiB ?? MAX_BODY_MIB, await ctx.load('routes', name)),
    );
  }
  app.notFound((c) => refuse(404, `There is nothing at ${c.req.method} ${c.req.path}.`));
  app.onError((error, c) => {
    ctx.log.error(`${c.req.method} ${c.req.path} failed: ${messageOf(error)}`);
    if (isDiskFull(error)) return refuse(507, DISK_FULL);
    return refuse(500, 'The request failed. `claw gateway logs` says why.');
  });
  return app;
}

/** A body of unknown length is counted as the route reads it, so a route that refuses its caller holds none of it. */
async function withinLimit(request: Request, mib: number, route: Route): Promise<Response> {
  const { url, method, headers, signal } = request;
  let length = Number(headers.get('content-length') ?? 0);
  const isOver = (): boolean => length > mib * 2 ** 20;
  const tooLarge = (): Response => refuse(413, `The request is over ${mib} MiB.`);
  if (!headers.has('transfer-encoding')) return isOver() ? tooLarge() : route(request);

  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      length += chunk.length;
      if (isOver()) stream.error(new RangeError('The body is too large.'));
      else stream.enqueue(chunk);
    },
  });
  const body = request.body?.pipeThrough(counter);
  const answer = Promise.try(route, new Request(url, { method, headers, signal, body, duplex: 'half' }));
  await Promise.allSettled([answer]);
  return isOver() ? tooLarge() : answer;
}

/** Keeps out web pages: one on another site sends its Origin, and one that rebinds its name sends that Host. */
function checkCaller({ config: { gateway } }: Ctx): MiddlewareHandler {
  const outside = URL.parse(gateway.publicUrl ?? '');
  const names = [...LOOPBACK, gateway.bind, ...gateway.allowedHosts, ...(outside ? [outside.host] : [])];
  const hosts = names.map((host) => splitHost(host).name);
  const origins = [...gateway.allowedOrigins, outside?.origin];
  return async (c, next) => {
    const [host = '', origin] = [c.req.header('host'), c.req.header('origin')];
    if (!hosts.includes(splitHost(host).name))
      return refuse(403, 'That Host is not in gateway.allowedHosts.');
    const allowed = origin === undefined || URL.parse(origin)?.host === host || origins.includes(origin);
    return allowed ? next() : refuse(403, 'That Origin is not in gateway.allowedOrigins.');
  };
}

/** Loopback callers need the token too: behind a proxy, everyone is one. */
function checkToken(token: () => string): MiddlewareHandler {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  return async (c, next) => {
    const given = /^Bearer +(.+)$/i.exec(c.req.header('authorization') ?? '')?.[1] ?? '';
    if (timingSafeEqual(digest(given), digest(token()))) return next();
    return refuse(401, 'Send "Authorization: Bearer TOKEN", with the token from `claw gateway token`.');
  };
}

function refuse(status: number, message: string): Response {
  return Response.json({ error: { message } }, { status });
}
