import type { Socket } from 'node:net';
import { agent, type PromptRequest, type PromptResponse } from '@agentclientprotocol/sdk';
import type { History, Host, Inbox, Receipt, Schema } from '@claw/core';
import { externalInput } from './external-input.ts';
import {
  toRequestError,
  initializeResponse,
  invalidParams,
  toMessageStream,
  keepOpenUntilAnswered,
} from './wire.ts';

/** @limit The size of one line on the private ACP socket. A longer one ends the connection. */
const MAX_MESSAGE_BYTES = 1024 * 1024;

const strictObject = (required: string[], properties: object): Schema => ({
  type: 'object',
  additionalProperties: false,
  required,
  properties: { ...properties, _meta: {} },
});
const label = { type: 'string', minLength: 1, maxLength: 256 };
const payload = { source: label, evidence: { type: 'array' }, provenance: { type: 'object' } };
const PAYLOAD = strictObject([], payload);
const ENQUEUE = strictObject(['sessionId', 'messageId', 'instruction', 'source'], {
  sessionId: label,
  messageId: label,
  instruction: { type: 'string', pattern: String.raw`\S` },
  ...payload,
});
const STATUS = strictObject(['sessionId'], {
  sessionId: label,
  messageId: label,
  limit: { type: 'integer', minimum: 1, maximum: 1000, default: 50 },
});

interface EnqueueParams {
  sessionId: string;
  messageId: string;
  instruction: string;
  source: string;
  evidence?: unknown[];
  provenance?: object;
}

interface StatusQuery {
  sessionId: string;
  messageId?: string;
  limit: number;
}

export interface SocketServices {
  host: Host;
  inbox: Inbox;
  history: History;
}

/** Serves one peer of the private socket, until it goes. */
export function serveSocketPeer(socket: Socket, services: SocketServices): Promise<void> {
  const peer = new SocketPeer(services);
  return agent({ name: 'claw' })
    .onRequest('initialize', () =>
      initializeResponse(services.host, {
        loadSession: true,
        _meta: { claw: { enqueue: 1, inbox_status: 1 } },
      }),
    )
    .onRequest('session/new', () => {
      throw invalidParams(
        'This socket makes no sessions. Load "agent:main", or use `claw acp` for an editor.',
      );
    })
    .onRequest('session/load', ({ params }) => peer.load(params.sessionId, params.mcpServers))
    .onRequest('session/prompt', ({ params, signal }) => peer.prompt(params, signal))
    .onNotification('session/cancel', ({ params }) => peer.stopWaiting(params.sessionId))
    .onRequest('_claw/enqueue', peer.parser<EnqueueParams>(ENQUEUE), ({ params }) => peer.enqueue(params))
    .onRequest('_claw/inbox_status', peer.parser<StatusQuery>(STATUS), ({ params }) => peer.status(params))
    .connect(keepOpenUntilAnswered(toMessageStream(socket, socket, MAX_MESSAGE_BYTES))).closed;
}

/** A peer reaches one conversation of each agent, and no input or receipt of any other. */
class SocketPeer {
  readonly #services: SocketServices;
  /** What ends the wait of each session's prompt. */
  readonly #waiting = new Map<string, () => void>();

  constructor(services: SocketServices) {
    this.#services = services;
  }

  parser<Params>(schema: Schema): (params: unknown) => Params {
    return (params) => {
      const problems = this.#services.host.validate(schema, params);
      if (problems.length > 0) throw invalidParams(`${problems.join('; ')}.`);
      return params as Params;
    };
  }

  load(sessionId: string, mcpServers: unknown[]): object {
    if (mcpServers.length > 0) throw invalidParams('This socket starts no MCP servers.');
    this.#conversation(sessionId);
    return {};
  }

  enqueue({ sessionId, messageId, instruction, source, evidence, provenance }: EnqueueParams): object {
    const { host, inbox } = this.#services;
    const input = {
      id: this.#inputId(sessionId, messageId),
      conversation: this.#conversation(sessionId),
      ...externalInput(instruction, { source, evidence, provenance }),
    };
    const earlier = inbox.receipt(input.id)?.input;
    if (earlier && host.redact(earlier.text) !== host.redact(input.text))
      throw invalidParams(
        `"${messageId}" was accepted with other content. Give this message an id of its own.`,
      );
    try {
      const status = inbox.accept(input) ? 'queued' : 'duplicate';
      return { sessionId, messageId, status, state: inbox.receipt(input.id)!.status };
    } catch (error) {
      throw toRequestError(error);
    }
  }

  status({ sessionId, messageId, limit }: StatusQuery): object {
    const { inbox } = this.#services;
    if (messageId === undefined) {
      const receipts = inbox.receipts({ conversation: this.#conversation(sessionId), limit });
      return { sessionId, messages: receipts.filter(({ input }) => input.kind === 'message').map(summary) };
    }
    const receipt = inbox.receipt(this.#inputId(sessionId, messageId));
    if (!receipt) return { sessionId, messages: [] };
    // Why a turn failed may name the owner's servers.
    const response = receipt.status === 'answered' ? receipt.reply : undefined;
    return { sessionId, messages: [{ ...summary(receipt), response }] };
  }

  /** Waits for the turn, and returns only what names it. */
  async prompt({ sessionId, prompt, _meta }: PromptRequest, signal: AbortSignal): Promise<PromptResponse> {
    const { inbox } = this.#services;
    if (this.#waiting.has(sessionId))
      throw invalidParams('A prompt is pending here. Wait for it, or use _claw/enqueue.');
    const texts = prompt.map((block) => {
      if (block.type === 'text') return block.text;
      throw invalidParams('This socket takes only text.');
    });
    const messageId = crypto.randomUUID();
    const data = this.parser<object>(PAYLOAD)(_meta?.claw ?? {});
    const message = { source: 'ACP', ...data, sessionId, messageId, instruction: texts.join('\n') };
    this.enqueue(this.parser<EnqueueParams>(ENQUEUE)(message));

    const id = this.#inputId(sessionId, messageId);
    const { promise: cancelled, resolve } = Promise.withResolvers<void>();
    this.#waiting.set(sessionId, resolve);
    signal.addEventListener('abort', () => resolve());
    await Promise.race([inbox.ended(id), cancelled]);
    this.#waiting.delete(sessionId);
    signal.throwIfAborted();

    const { status } = inbox.receipt(id)!;
    const claw = { messageId, state: status };
    if (status === 'failed' || status === 'interrupted')
      throw Object.assign(toRequestError('The turn did not succeed. `claw receipts` says why.'), {
        data: claw,
      });
    return { stopReason: status === 'answered' ? 'end_turn' : 'cancelled', _meta: { claw } };
  }

  /** The input was accepted, so its turn goes on. */
  stopWaiting(sessionId: string): void {
    this.#waiting.get(sessionId)?.();
  }

  /** The peer can read the replies, so the conversation is a shared one: it has nothing of the owner's. */
  #conversation(sessionId: string): string {
    const { host, history } = this.#services;
    const name = host.agents().find((each) => sessionId === `agent:${each}`);
    if (!name)
      throw invalidParams('There is no such session. Its id is "agent:" and a name, such as "agent:main".');
    return history.open({ id: `${name}/acp`, agent: name, audience: 'shared' }).id;
  }

  /** The colon keeps these apart from the ids of every channel, which have none. */
  #inputId(sessionId: string, messageId: string): string {
    return `${this.#conversation(sessionId)}:${encodeURIComponent(messageId.toWellFormed())}`;
  }
}

function summary({ input: { id }, status, acceptedAt }: Receipt): object {
  const messageId = decodeURIComponent(id.slice(id.lastIndexOf(':') + 1));
  return { messageId, state: status, acceptedAt: new Date(acceptedAt).toISOString() };
}
