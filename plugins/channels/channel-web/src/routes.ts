import { openAsBlob } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Attachment, Questions } from '@claw/core';
import { clip, messageOf } from '@claw/core/lib';
import { isModelImage } from '@claw/core/lib/conversation';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import type { WebChannel } from './channel.ts';
import { badRequest, statusOf } from './errors.ts';
import { listPanels, showPanel } from './panels.ts';
import { KEY_HEADER, type SessionInfo, type AppInfo } from './protocol.ts';
import { type Attendance, PageQuestions } from './questions.ts';
import { MAX_SESSION_AGE_MS, type BrowserSessions } from './sessions.ts';
import { streamUpdates } from './stream.ts';
import type { Transcript } from './transcript.ts';
import type { WebServices } from './web.ts';

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

const ASSETS = [
  ['/', 'index.html', 'text/html'],
  ['/web/main.js', 'main.js', 'text/javascript'],
  ['/web/style.css', 'style.css', 'text/css'],
  ['/web/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

interface WebState {
  sessions: BrowserSessions;
  transcript: Transcript;
  channel: WebChannel;
}

export function createApp(services: WebServices, state: WebState): Hono {
  const { ctx, host } = services;
  const app = new Hono().use(async (c, next) => {
    await next();
    for (const [name, value] of Object.entries(HEADERS)) c.res.headers.set(name, value);
  });

  for (const [path, file, type] of ASSETS) {
    app.get(path, async (c) => {
      const bytes = await readFile(join(ctx.packageDir, 'browser', file));
      c.header('content-type', `${type}; charset=utf-8`);
      if (!c.req.header('accept-encoding')?.includes('gzip')) return c.body(bytes);
      return c.body(gzipSync(bytes), 200, { 'content-encoding': 'gzip' });
    });
  }

  const api = new Hono();
  addSessions(api, state.sessions);
  addChat(api, services, state);
  api.get('/welcome', (c) =>
    c.json({ agents: host.agents(), panels: listPanels(services) } satisfies AppInfo),
  );
  api.post('/panel', async (c) => {
    const { name, agent, query = '', action, operation } = await fields(c);
    return c.json(
      await showPanel(services, required(name), { agent: required(agent), query, action, operation }),
    );
  });
  api.post('/secret', async (c) => {
    const { name = '', value = '' } = await fields(c);
    if (!/^[A-Za-z_]\w*$/.test(name) || value.trim() === '')
      throw badRequest(
        'A secret needs a value, and a name of letters, digits and _, such as OPENAI_API_KEY.',
      );
    ctx.secrets.set(name, value.trim());
    return c.json({ overridden: ctx.secrets.get(name) !== value.trim() });
  });

  return app.route('/web/api', api).onError((error, c) => {
    const message = host.redact(messageOf(error));
    const status = statusOf(error);
    if (status === 500) ctx.log.error(`${c.req.method} ${c.req.path} failed: ${message}`);
    return c.json({ error: { message } }, status);
  });
}

/** Every route that is added after these needs a session. Where a request comes from never stands in for one. */
function addSessions(api: Hono, sessions: BrowserSessions): void {
  api.use(async (c, next) => {
    // Another port is the same site, and `gateway.allowedOrigins` is for the API alone.
    if ((c.req.header('sec-fetch-site') ?? 'same-origin') !== 'same-origin')
      throw new HTTPException(403, { message: 'Only the web app itself may ask for this.' });
    await next();
  });

  // Anyone may send this one, so it is never parsed at the size of an upload.
  const small = bodyLimit({
    maxSize: 4096,
    onError: (c) => c.json({ error: { message: 'That is too large for a link.' } }, 413),
  });
  api.post('/sign-in', small, async (c) => {
    const proof = sessions.begin(
      required((await fields(c)).code),
      clip(c.req.header('user-agent') ?? '', 300),
    );
    if (!proof) throw new HTTPException(401, { message: 'That link has been used, or is too old.' });
    setCookie(c, cookieName(c), proof.cookie, {
      httpOnly: true,
      sameSite: 'Strict',
      secure: c.req.header('origin')?.startsWith('https:'),
      path: '/web/api',
      maxAge: MAX_SESSION_AGE_MS / 1000,
    });
    return c.json({ key: proof.key });
  });

  api.use(async (c, next) => {
    if (!sessionOf(c, sessions)) throw new HTTPException(401, { message: 'This browser is not signed in.' });
    await next();
  });
  api.get('/sessions', (c) => {
    const own = sessionOf(c, sessions);
    return c.json(sessions.list().map((each): SessionInfo => ({ ...each, current: each.id === own })));
  });
  api.post('/sign-out', async (c) => {
    sessions.end(required((await fields(c)).id));
    return c.json({});
  });
}

function addChat(api: Hono, { ctx, chat }: WebServices, { sessions, transcript, channel }: WebState): void {
  const conversationOf = (c: Context): string => channel.conversationOf(c.req.param('agent')!);
  const pages = new PageQuestions(channel, transcript);
  const findQuestions = async (): Promise<Questions | undefined> => (await ctx.find('policy'))?.questions;
  api.use('/chat/*', async (_, next) => {
    await chat.connect('web');
    await next();
  });

  api.get('/chat/:agent/updates', async (c) => {
    const signal = AbortSignal.any([c.req.raw.signal, ctx.signal]);
    const agent = c.req.param('agent');
    const conversation = channel.conversationOf(agent);
    // The page connects again, and so follows its chat to another topic.
    const admitted = (): boolean =>
      !!sessionOf(c, sessions) && channel.conversationOf(agent) === conversation;
    const questions = await findQuestions();
    const attend = (): Attendance => pages.attend(questions, agent);
    const lines = streamUpdates({
      channel,
      transcript,
      conversation,
      signal,
      admitted,
      attend,
    });
    // Proxies pass this type on as it comes.
    return c.body(ReadableStream.from(lines), 200, {
      'content-type': 'text/event-stream',
      'x-accel-buffering': 'no',
    });
  });

  api.get('/chat/:agent/before/:id{\\d+}', (c) =>
    c.json(transcript.page(conversationOf(c), Number(c.req.param('id')))),
  );

  api.post('/chat/:agent/messages', async (c) => {
    const form = await formOf(c);
    const { id, text = '', question, pressed } = await fields(c);
    if (!/^[\w-]{1,64}$/.test(id ?? ''))
      throw badRequest('A message needs an id of up to 64 letters and digits.');
    const files = form
      .getAll('file')
      .flatMap((file) => (typeof file === 'string' ? [] : { name: file.name, load: () => file.bytes() }));
    // A form turns every line end into CRLF.
    await channel.say(c.req.param('agent'), {
      id: id!,
      text: text.replaceAll('\r\n', '\n'),
      files,
      question,
      pressed: !!pressed,
    });
    return c.json({});
  });

  api.post('/chat/:agent/presence', async (c) => {
    (await findQuestions())?.noteOwnerAt({ channel: 'web', chat: c.req.param('agent') });
    return c.json({});
  });

  api.get('/chat/:agent/files/:item{[me]\\d+}/:index', (c) =>
    serveFile(c, transcript.file(conversationOf(c), c.req.param('item'), Number(c.req.param('index')))),
  );
  api.get('/questions/:code/files/:index', (c) =>
    serveFile(c, pages.file(c.req.param('code'), Number(c.req.param('index')))),
  );
}

/** Only bitmaps keep their type. Anything else, HTML and SVG above all, is bytes to save. */
async function serveFile(c: Context, file: Attachment | undefined): Promise<Response> {
  const blob = file && (await openAsBlob(file.path).catch(() => undefined));
  if (!blob) throw new HTTPException(404, { message: 'That file is no longer there.' });
  const type = isModelImage(file.mime) ? file.mime : 'application/octet-stream';
  return c.body(blob.stream(), 200, { 'content-type': type, 'content-disposition': 'attachment' });
}

/** Cookies know no ports, so two gateways on one machine need two names. */
function cookieName(c: Context): string {
  return `claw${new URL(c.req.url).port}`;
}

function sessionOf(c: Context, sessions: BrowserSessions): string | undefined {
  return sessions.find({ cookie: getCookie(c, cookieName(c)) ?? '', key: c.req.header(KEY_HEADER) ?? '' });
}

function formOf(c: Context): Promise<FormData> {
  return c.req.formData().catch(() => Promise.reject(badRequest('The body must be a form.')));
}

async function fields(c: Context): Promise<Record<string, string | undefined>> {
  const entries = [...(await formOf(c))];
  return Object.fromEntries(
    entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}

function required(value: string | undefined): string {
  if (!value) throw badRequest('A field of the form is missing. Reload the page.');
  return value;
}
