import type { CliRun, Piece } from '@claw/core';
import { briefly } from '@claw/core/lib';
import {
  type AttachParams,
  newTerminalAddress,
  type TerminalMessage,
  type SayParams,
  type TerminalIdentity,
  type TerminalEvent,
  type MessageText,
} from './protocol.ts';

/** The wait runs out only if the home changes hands at the moment of leaving. */
const MAX_DETACH_WAIT_MS = 2000;
const MIN_TOUCH_INTERVAL_MS = 10_000;

export type ChatCommandRun = CliRun<{ agent: string; topic?: string }>;

/** A terminal's side of the channel. It follows the home from holder to holder, and loses no message. */
export class TerminalClient {
  /** Rejects if the home cannot be reached or cannot store a message. */
  readonly failed: Promise<never>;
  /** The holder is the gateway, so turns outlive this process. */
  withGateway = false;
  readonly #run: ChatCommandRun;
  readonly #identity: TerminalIdentity;
  readonly #waiting = new Map<string, { message: TerminalMessage; resolve(reply: Piece): void }>();
  readonly #shown = new Set<string | undefined>();
  readonly #detach = new AbortController();
  readonly #fail: (error: unknown) => void;
  /** Calls go out one at a time, so that they arrive in order. */
  #calls: Promise<unknown> = Promise.resolve();
  #attached?: Promise<unknown>;
  #count = 0;
  #touchedAt = 0;

  constructor(run: ChatCommandRun, attended: boolean) {
    this.#run = run;
    this.#identity = {
      chat: newTerminalAddress(),
      local: { agent: run.options.agent, topic: run.options.topic, folder: run.cwd, attended },
    };
    ({ promise: this.failed, reject: this.#fail } = Promise.withResolvers<never>());
    this.failed.catch(() => undefined);
  }

  /** The ids of the messages that have no reply yet. */
  get waiting(): string[] {
    return [...this.#waiting.keys()];
  }

  /** Passes each event to `listener` once, until `close`. */
  attach(listener: (event: TerminalEvent) => void, options: Pick<AttachParams, 'muted' | 'stays'>): void {
    const waiting = this.#waiting;
    const params: AttachParams = {
      ...this.#identity,
      ...options,
      // It is read again whenever the call is repeated for a new holder.
      get waiting() {
        return Array.from(waiting.values(), ({ message }) => message);
      },
    };
    const onEvent = (event: TerminalEvent): void => this.#receive(event, listener);
    this.#attached = this.#run
      .call('terminal.attach', params, { onEvent, signal: this.#detach.signal })
      .catch(this.#fail);
  }

  say(words: MessageText): { id: string; reply: Promise<Piece> } {
    const message = { ...words, id: String(++this.#count) };
    const { promise: reply, resolve } = Promise.withResolvers<Piece>();
    this.#waiting.set(message.id, { message, resolve });
    this.#call('terminal.say', { ...this.#identity, message } satisfies SayParams);
    return { id: message.id, reply };
  }

  /** Lets the holder know that the owner is at this terminal. */
  touch(): void {
    if (Math.abs(Date.now() - this.#touchedAt) < MIN_TOUCH_INTERVAL_MS) return;
    this.#touchedAt = Date.now();
    this.#call('terminal.touch', { chat: this.#identity.chat });
  }

  /** Stops or withdraws every message that has no reply yet. The newest goes first, so that none starts. */
  cancel(): void {
    this.#call('terminal.cancel', { chat: this.#identity.chat, ids: this.waiting.toReversed() });
  }

  /** Resolves once the holder has all that was said, and the listener all that was sent. */
  async close(): Promise<void> {
    this.#call('terminal.detach', { chat: this.#identity.chat });
    await this.#calls;
    await briefly(MAX_DETACH_WAIT_MS, () => this.#attached);
    this.#detach.abort();
  }

  #call(method: string, params: object): void {
    this.#calls = this.#calls.then(() => this.#run.call(method, params)).catch(this.#fail);
  }

  #receive(event: TerminalEvent, listener: (event: TerminalEvent) => void): void {
    if (event.type === 'attached') this.withGateway = event.withGateway;
    if (event.type !== 'piece') return listener(event);

    const { piece, messages } = event;
    for (const id of messages) {
      this.#waiting.get(id)?.resolve(piece);
      this.#waiting.delete(id);
    }
    // A reply can come both from the outbox and from its receipt.
    const key = (piece.ending && piece.turn) ?? piece.id;
    if (!this.#shown.has(key)) listener(event);
    this.#shown.add(key);
  }
}
