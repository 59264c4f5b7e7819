// The one way from a running command back to claw: a POST that shows the command's own token.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { readUpTo } from '@claw/core/lib/http';
import type { ApprovedCommand } from './platform.ts';
import type { Environment } from './launch.ts';
import type manifest from './manifest.ts';

/** @limit The size of a request that a sandboxed command makes of claw. */
const MAX_SANDBOXED_REQUEST_BYTES = 1024 * 1024;
const MAX_UNSANDBOXED_REQUEST_BYTES = 32 * 1024 * 1024;
/** @limit The messages that one command, or one run of a script, may send. */
const MAX_MESSAGES = 20;

/** Requests to it go to the plugin that started the command: see `CommandSpec.serve`. */
const CALLER_PATH = '/caller';

interface ServerOptions {
  sandboxed: boolean;
  /** Answers git's credential helper. */
  lendCredentials?: (request: string) => Promise<string>;
}

/** Answers the requests of one command. */
export class CallbackServer {
  readonly token = crypto.randomUUID();
  readonly #ctx: Context<typeof manifest>;
  readonly #command: ApprovedCommand;
  readonly #options: ServerOptions;
  readonly #calls = new Map<string, number>();

  constructor(ctx: Context<typeof manifest>, command: ApprovedCommand, options: ServerOptions) {
    this.#ctx = ctx;
    this.#command = command;
    this.#options = options;
  }

  /** What tells the command where to call, given the address at which it reaches `serve`. */
  variables(origin: string): Environment {
    return {
      CLAW_RUN_TOKEN: this.token,
      CLAW_MODEL_URL: `${origin}/v1`,
      CLAW_SEND_URL: `${origin}/send`,
      CLAW_CALLER_URL: this.#command.serve && origin + CALLER_PATH,
    };
  }

  /** Outside the sandbox there is no proxy to answer, so the command gets a loopback port of its own. */
  async listen(): Promise<Environment> {
    const server = createServer(this.serve);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    this.#command.cleanup.defer(() => server.close().closeAllConnections());
    return this.variables(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  }

  readonly serve: RequestListener = (request, response) => {
    if (request.headers.authorization !== `Bearer ${this.token}`)
      return refuse(response, 401, 'Send the header "Authorization: Bearer $CLAW_RUN_TOKEN".');
    if (request.url === CALLER_PATH && this.#command.serve) return this.#command.serve(request, response);

    const hangUp = new AbortController();
    response.once('close', () => hangUp.abort(new Error('The command no longer waits for an answer.')));
    this.#answer(request, hangUp.signal).then(
      (body) => reply(response, 200, body),
      (error: unknown) => refuse(response, 400, this.#ctx.use('host').redact(messageOf(error))),
    );
  };

  async #answer(request: IncomingMessage, hungUp: AbortSignal): Promise<string> {
    const { sandboxed, lendCredentials } = this.#options;
    const { actor, script } = this.#command;
    const path = request.method === 'POST' ? request.url! : '';
    const body = await readBody(request, sandboxed);
    if (path === '/send') return this.#send(body);
    if (path === '/git-credential' && lendCredentials) return lendCredentials(body);

    const offered = this.#ctx.list('callbacks').find(({ declaration }) => declaration.paths.includes(path));
    if (!offered) {
      throw new Error(
        'POST to $CLAW_MODEL_URL/chat/completions or to $CLAW_SEND_URL. The model needs the infer plugin, and flows the flow plugin.',
      );
    }
    const { maxCalls, rehearses } = offered.declaration;
    if (script === 'rehearsal' && !rehearses)
      throw new Error(`A check does not carry out a ${offered.name} call.`);
    if (sandboxed) this.#count(offered.name, maxCalls);

    const callback = await this.#ctx.load('callbacks', offered.name);
    const { id, conversation, origin, inputs } = actor.turn;
    const turn = { id, conversation, origin, inputs, signal: AbortSignal.any([actor.signal, hungUp]) };
    return callback({ path, body, turn, sandboxed, script });
  }

  #send(text: string): string {
    const { actor, script } = this.#command;
    const { turn } = actor;
    // A job that sends nothing, a probe and a rehearsal have no chat, and their scripts work all the same.
    if (!script && !(turn.say && turn.inputs.some(({ replyTo }) => replyTo)))
      throw new Error('This turn has no chat to send to.');
    if (text.trim() === '') throw new Error('Give the message as the body of the request.');
    this.#count('/send', MAX_MESSAGES);
    if (script !== 'rehearsal') turn.say?.(crypto.randomUUID(), { text: this.#ctx.use('host').redact(text) });
    return 'Sent.\n';
  }

  #count(name: string, maxCalls: number): void {
    const calls = (this.#calls.get(name) ?? 0) + 1;
    if (calls > maxCalls) throw new Error(`One command may make ${maxCalls} such requests.`);
    this.#calls.set(name, calls);
  }
}

async function readBody(request: IncomingMessage, sandboxed: boolean): Promise<string> {
  const maxBytes = sandboxed ? MAX_SANDBOXED_REQUEST_BYTES : MAX_UNSANDBOXED_REQUEST_BYTES;
  const bytes = await readUpTo(request.iterator({ destroyOnReturn: false }), maxBytes);
  if (!bytes) throw new Error(`The request is over the limit of ${maxBytes / 2 ** 20} MiB.`);
  return bytes.toString();
}

function reply(response: ServerResponse, status: number, body: string): void {
  response.writeHead(status, { 'content-type': guessContentType(body) }).end(body);
}

function refuse(response: ServerResponse, status: number, message: string): void {
  reply(response, status, JSON.stringify({ error: { message } }));
}

function guessContentType(body: string): string {
  if (body.startsWith('data:')) return 'text/event-stream';
  return body.startsWith('{') ? 'application/json' : 'text/plain';
}
