import { createHash, createHmac, hash, timingSafeEqual } from 'node:crypto';
import { clip, isInputRefused, oneLine } from '@claw/core/lib';
import type { Firing } from '@claw/jobs';
import type { Ctx } from './jobs.ts';

type Webhook = Ctx['config']['webhooks'][string];

/** @limit The part of a webhook's body that the agent sees. */
const MAX_PAYLOAD_CHARS = 20_000;
const SIGNATURE = /^sha256=([\da-f]{64})$/;
const UNAUTHENTIC = 'The token or signature is missing or wrong.';
const ID_HEADERS = ['x-github-delivery', 'x-delivery-id', 'idempotency-key'];
const MIGRATIONS = [
  'CREATE TABLE webhook_marks (mark TEXT PRIMARY KEY, input TEXT NOT NULL) STRICT, WITHOUT ROWID',
];

/** Answers 202 once the delivery is committed. The agent's reply goes to the owner, never to the caller. */
export async function receiveWebhook(ctx: Ctx, request: Request): Promise<Response> {
  const { headers } = request;
  const name = new URL(request.url).pathname.split('/').at(-1)!;
  if (!Object.hasOwn(ctx.config.webhooks, name)) return refuse(404, 'There is no such webhook.');
  const webhook = ctx.config.webhooks[name]!;

  const signingSecret = webhook.signingSecretEnv && ctx.secrets.get(webhook.signingSecretEnv);
  const signature = SIGNATURE.exec(headers.get('x-hub-signature-256')?.toLowerCase() ?? '')?.[1];
  // Every check that is set up must pass. With none, or with an unset secret, nobody gets in.
  const mayPass = webhook.signingSecretEnv ? signingSecret && signature : webhook.tokenEnv;
  if (!mayPass || !hasToken(ctx, webhook, headers)) return refuse(401, UNAUTHENTIC);

  const body = await readBody(request, signingSecret ?? '').catch(() => undefined);
  if (!body) return refuse(400, 'The body broke off.');
  if (signingSecret && !isSame(signature!, body.signature)) return refuse(401, UNAUTHENTIC);

  // A signature covers only the body, so a repeated body is a replay whatever id it comes under.
  const given = ID_HEADERS.map((header) => headers.get(header)).find(Boolean);
  const marks = [given && hash('sha256', given), signingSecret && body.digest].flatMap((digest) =>
    digest ? [`${name}:${digest.slice(0, 32)}`] : [],
  );
  const event = headers.get('x-github-event');
  const note = `The "${name}" webhook was called${event ? ` (event: ${oneLine(event, 60)})` : ''}.`;
  const firing = { event: clip(body.start, MAX_PAYLOAD_CHARS), note, external: true };
  try {
    const accepted = fireOnce(ctx, `webhook:${name}`, marks, firing);
    if (!accepted) return refuse(503, 'This webhook is paused, or its agent is gone.');
    return Response.json(accepted, { status: 202 });
  } catch (error) {
    if (isInputRefused(error)) return refuse(429, error.message);
    throw error;
  }
}

/** A delivery that shares a mark with an earlier one is that one again. */
function fireOnce(
  ctx: Ctx,
  job: string,
  marks: string[],
  firing: Firing,
): { id: string; duplicate: boolean } | undefined {
  const jobs = ctx.use('jobs');
  const store = ctx.use('store');
  store.migrate('hooks', MIGRATIONS);
  return store.transaction(() => {
    const sql = 'SELECT input FROM webhook_marks WHERE mark IN (SELECT value FROM json_each(?))';
    const earlier = store.get<{ input: string }>(sql, JSON.stringify(marks))?.input;
    if (earlier) return { id: earlier, duplicate: true };
    const id = `webhook:${crypto.randomUUID()}`;
    if (!jobs.get(job) || !jobs.fire(job, { ...firing, id })) return undefined;
    for (const mark of marks) store.run('INSERT OR IGNORE INTO webhook_marks VALUES (?, ?)', mark, id);
    return { id, duplicate: false };
  });
}

/** It keeps only the start, since a signature cannot be judged until the end, and many callers may be sending. */
async function readBody(
  request: Request,
  signingSecret: string,
): Promise<Record<'start' | 'digest' | 'signature', string>> {
  const [digest, signature] = [createHash('sha256'), createHmac('sha256', signingSecret)];
  const decoder = new TextDecoder();
  let start = '';
  for await (const chunk of request.body ?? []) {
    digest.update(chunk);
    signature.update(chunk);
    if (start.length <= MAX_PAYLOAD_CHARS) start += decoder.decode(chunk, { stream: true });
  }
  return { start, digest: digest.digest('hex'), signature: signature.digest('hex') };
}

function hasToken(ctx: Ctx, { tokenEnv }: Webhook, headers: Headers): boolean {
  if (!tokenEnv) return true;
  const token = ctx.secrets.get(tokenEnv);
  return !!token && isSame(/^Bearer +(.+)$/i.exec(headers.get('authorization') ?? '')?.[1] ?? '', token);
}

function isSame(given: string, expected: string): boolean {
  return timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', expected, 'buffer'));
}

function refuse(status: number, message: string): Response {
  return Response.json({ error: { message } }, { status });
}
