import type { IncomingMessage, RequestListener } from 'node:http';
import type { Actor, Context, Schema } from '@claw/core';
import type { InferenceRequest } from '@claw/infer';
import { messageOf } from '@claw/core/lib';
import { need } from '@claw/core/lib/system';
import { readUpTo } from '@claw/core/lib/http';
import { completion, readChat } from './completions.ts';
import type manifest from './manifest.ts';

const MAX_BODY_BYTES = 1024 * 1024;
const MAX_CALLS = { model: 200, send: 20, flow: 20 };

const INFER_REQUEST = {
  type: 'object',
  required: ['prompt'],
  // The agent and the model are the turn's.
  additionalProperties: false,
  properties: {
    prompt: { type: 'string' },
    instructions: { type: 'string' },
    paths: { type: 'array', items: { type: 'string' } },
    schema: { type: 'object' },
    timeoutSeconds: { type: 'number', exclusiveMinimum: 0, maximum: 3600 },
  },
};

const FLOW_REQUEST = {
  type: 'object',
  required: ['file'],
  properties: { file: { type: 'string', pattern: '^/' }, inputs: { type: 'object' } },
};

/** What claw does for the code of one command, which shows the token that it was given. */
export class Services {
  readonly token = crypto.randomUUID();
  readonly #ctx: Context<typeof manifest>;
  readonly #actor: Actor;
  readonly #flows?: boolean;
  readonly #credentials?: (request: string) => Promise<string>;
  readonly #left = { ...MAX_CALLS };

  constructor(
    ctx: Context<typeof manifest>,
    { actor, flows }: { actor: Actor; flows?: boolean },
    credentials?: (request: string) => Promise<string>,
  ) {
    this.#ctx = ctx;
    this.#actor = actor;
    this.#flows = flows;
    this.#credentials = credentials;
  }

  readonly serve: RequestListener = (request, response) => {
    const reply = (status: number, body: string): void => {
      const type = body.startsWith('data:')
        ? 'text/event-stream'
        : body[0] === '{'
          ? 'application/json'
          : 'text/plain';
      response.writeHead(status, { 'content-type': type }).end(body);
    };
    const fail = (status: number, message: string): void =>
      reply(status, JSON.stringify({ error: { message } }));
    if (request.headers.authorization !== `Bearer ${this.token}`) {
      return fail(401, 'Send the header "Authorization: Bearer $CLAW_RUN_TOKEN".');
    }
    this.#answer(request).then(
      (body) => reply(200, body),
      (error: unknown) => fail(400, this.#ctx.use('host').redact(messageOf(error))),
    );
  };

  async #answer(request: IncomingMessage): Promise<string> {
    const route = `${request.method} ${request.url}`;
    const body = await bodyOf(request);
    if (route === 'POST /v1/chat/completions') return this.#complete(body);
    if (route === 'POST /v1/infer') return this.#infer(body);
    if (route === 'POST /v1/flow') return this.#flow(body);
    if (route === 'POST /send') return this.#send(body);
    if (route === 'POST /git-credential' && this.#credentials) return this.#credentials(body);
    throw new Error('POST to $CLAW_MODEL_URL/chat/completions or to $CLAW_SEND_URL.');
  }

  #send(text: string): string {
    const { turn } = this.#actor;
    if (!turn.say || !turn.inputs.some(({ replyTo }) => replyTo))
      throw new Error('This turn has no chat to send to.');
    if (text.trim() === '') throw new Error('Give the message as the body of the request.');
    this.#spend('send');
    turn.say(crypto.randomUUID(), { text: this.#ctx.use('host').redact(text) });
    return 'Sent.\n';
  }

  async #infer(body: string): Promise<string> {
    const request = this.#checked(INFER_REQUEST, body) as InferenceRequest;
    this.#spend('model');
    const { signal, turn } = this.#actor;
    const { agent, frozen } = turn.conversation;
    const inference = await need(this.#ctx, 'inference', 'infer');
    return JSON.stringify(await inference.infer({ ...request, agent, model: frozen?.model, turn, signal }));
  }

  async #flow(body: string): Promise<string> {
    const { turn, signal } = this.#actor;
    if (!this.#flows) throw new Error('In a turn, the flow tool runs flows.');
    const { file, inputs } = this.#checked(FLOW_REQUEST, body) as {
      file: string;
      inputs?: Record<string, unknown>;
    };
    this.#spend('flow');
    return JSON.stringify(
      await (await need(this.#ctx, 'flows', 'flow')).run({ ...turn, signal }, file, inputs),
    );
  }

  #checked(schema: Schema, body: string): unknown {
    const request: unknown = JSON.parse(body);
    const problems = this.#ctx.use('host').validate(schema, request);
    if (problems.length === 0) return request;
    throw new Error(`The sandbox does not take this request: ${problems.join('; ')}`);
  }

  async #complete(body: string): Promise<string> {
    const { stream, ...prompt } = readChat(body, this.#ctx.use('host'));

    this.#spend('model');
    const models = await this.#ctx.find('models');
    if (!models) throw new Error('No model is set up.');
    const { signal, turn } = this.#actor;
    const chain = models.chain(turn.conversation.agent, turn.conversation.frozen?.model);
    const answer = await models.complete(chain, { ...prompt, tools: [], signal, turn });
    return completion(answer.model, answer.text, stream);
  }

  #spend(kind: keyof typeof MAX_CALLS): void {
    if (this.#left[kind]-- <= 0) throw new Error(`One command may make ${MAX_CALLS[kind]} such requests.`);
  }
}

async function bodyOf(request: IncomingMessage): Promise<string> {
  const bytes = await readUpTo(request.iterator({ destroyOnReturn: false }), MAX_BODY_BYTES);
  if (!bytes) throw new Error('The request is over the limit of 1 MiB.');
  return bytes.toString();
}
