import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { agent, type PromptRequest, type PromptResponse } from '@agentclientprotocol/sdk';
import type { History, Host, Inbox, Receipt, Schema } from '@claw/core';
import { externalInput } from '@claw/core/lib/conversation';
import { failure, introduction, invalid, streamOf, untilAnswered } from './wire.ts';

const MAX_MESSAGE_BYTES = 1024 * 1024;

const closed = (required: string[], properties: object): Schema => ({
  type: 'object',
  additionalProperties: false,
  required,
  properties: { ...properties, _meta: {} },
});
const label = { type: 'string', minLength: 1, maxLength: 256 };
const payload = { source: label, evidence: { type: 'array' }, provenance: { type: 'object' } };
const PAYLOAD = closed([], payload);
const ENQUEUE = closed(['sessionId', 'messageId', 'instruction', 'source'], {
  sessionId: label,
  messageId: label,
  instruction: { type: 'string', pattern: String.raw`\S` },
  ...payload,
});
const STATUS = closed(['sessionId'], {
  sessionId: label,
  messageId: label,
  limit: { type: 'integer', minimum: 1, maximum: 1000, default: 50 },
});

interface Message {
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

export interface IntakeParts {
  host: Host;
  inbox: Inbox;
  history: History;
  /** Emits the id of each input that ends. */
  endings: EventEmitter;
}

/** Serves one peer of the private socket, until it goes. */
export function serveIntake(socket: Socket, parts: IntakeParts): Promise<void> {
  const intake = new Intake(parts);
  return agent({ name: 'claw' })
    .onRequest('initialize', () =>
      introduction(parts.host, { loadSession: true, _meta: { claw: { enqueue: 1, inbox_status: 1 } } }),
    )
    .onRequest('session/new', () => {
      throw invalid('This socket makes no sessions. Load "agent:main", or use `claw acp` for an editor.');
    })
    .onRequest('session/load', ({ params }) => intake.load(params.sessionId, params.mcpServers))
    .onRequest('session/prompt', ({ params, signal }) => intake.prompt(params, signal))
    .onNotification('session/cancel', ({ params }) => intake.stopWaiting(params.sessionId))
    .onRequest('_claw/enqueue', intake.parser<Message>(ENQUEUE), ({ params }) => intake.enqueue(params))
    .onRequest('_claw/inbox_status', intake.parser<StatusQuery>(STATUS), ({ params }) =>
      intake.status(params),
    )
    .connect(untilAnswered(streamOf(socket, socket, MAX_MESSAGE_BYTES))).closed;
}

/** A peer reaches one conversation of each agent, and no input or receipt of any other. */
class Intake {
  readonly #parts: IntakeParts;
  /** What ends the wait of each session's prompt. */
  readonly #waiting = new Map<string, () => void>();

  constructor(parts: IntakeParts) {
    this.#parts = parts;
  }

  parser<Params>(schema: Schema): (params: unknown) => Params {
    return (params) => {
      const problems = this.#parts.host.validate(schema, params);
      if (problems.length > 0) throw invalid(`${problems.join('; ')}.`);
      return params as Params;
    };
  }

  load(sessionId: string, mcpServers: unknown[]): object {
    if (mcpServers.length > 0) throw invalid('This socket starts no MCP servers.');
    this.#conversation(sessionId);
    return {};
  }

  enqueue({ sessionId, messageId, instruction, source, evidence, provenance }: Message): object {
    const { host, inbox } = this.#parts;
    const input = {
      id: this.#inputId(sessionId, messageId),
      conversation: this.#conversation(sessionId),
      ...externalInput(instruction, { source, evidence, provenance }),
    };
    const earlier = inbox.receipt(input.id)?.input;
    if (earlier && host.redact(earlier.text) !== host.redact(input.text))
      throw invalid(`"${messageId}" was accepted with other content. Give this message an id of its own.`);
    try {
      const status = inbox.accept(input) ? 'queued' : 'duplicate';
      return { sessionId, messageId, status, state: inbox.receipt(input.id)!.status };
    } catch (error) {
      throw failure(error);
    }
  }

  status({ sessionId, messageId, limit }: StatusQuery): object {
    const { inbox } = this.#parts;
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
    const { inbox, endings } = this.#parts;
    if (this.#waiting.has(sessionId))
      throw invalid('A prompt is pending here. Wait for it, or use _claw/enqueue.');
    const texts = prompt.map((block) => {
      if (block.type === 'text') return block.text;
      throw invalid('This socket takes only text.');
    });
    const messageId = crypto.randomUUID();
    const data = this.parser<object>(PAYLOAD)(_meta?.claw ?? {});
    const message = { source: 'ACP', ...data, sessionId, messageId, instruction: texts.join('\n') };
    this.enqueue(this.parser<Message>(ENQUEUE)(message));

    const id = this.#inputId(sessionId, messageId);
    const { promise: over, resolve } = Promise.withResolvers<void>();
    this.#waiting.set(sessionId, resolve);
    signal.addEventListener('abort', () => resolve());
    endings.once(id, resolve);
    await over;
    endings.off(id, resolve);
    this.#waiting.delete(sessionId);
    signal.throwIfAborted();

    const { status } = inbox.receipt(id)!;
    const claw = { messageId, state: status };
    if (status === 'failed' || status === 'interrupted')
      throw Object.assign(failure('The turn did not succeed. `claw receipts` says why.'), { data: claw });
    return { stopReason: status === 'answered' ? 'end_turn' : 'cancelled', _meta: { claw } };
  }

  /** The input was accepted, so its turn goes on. */
  stopWaiting(sessionId: string): void {
    this.#waiting.get(sessionId)?.();
  }

  /** The peer can read the replies, so the conversation is a shared one: it has nothing of the owner's. */
  #conversation(sessionId: string): string {
    const { host, history } = this.#parts;
    const name = host.agents().find((each) => sessionId === `agent:${each}`);
    if (!name)
      throw invalid('There is no such session. Its id is "agent:" and a name, such as "agent:main".');
    return history.open({ id: `${name}/acp`, agent: name, audience: 'shared' }).id;
  }

  /** No channel's ids have a colon. */
  #inputId(sessionId: string, messageId: string): string {
    return `${this.#conversation(sessionId)}:${encodeURIComponent(messageId.toWellFormed())}`;
  }
}

function summary({ input: { id }, status, acceptedAt }: Receipt): object {
  const messageId = decodeURIComponent(id.slice(id.lastIndexOf(':') + 1));
  return { messageId, state: status, acceptedAt: new Date(acceptedAt).toISOString() };
}
