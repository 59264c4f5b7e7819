import type { Activity, Caller, ChannelLink, Connection, Inbox, Piece, Questions } from '@claw/core';
import { isInputRefused, notSent, unlessAborted } from '@claw/core/lib';
import { NEXT_TERMINAL, WHEREVER_THE_OWNER_IS } from '@claw/core/lib/conversation';
import type { AttachParams, Said, Seat } from './protocol.ts';
import { attend, type Emit, explainWait } from './waiting.ts';

/** How long a process may live on after it has detached. */
const LINGER_MS = 60_000;

interface Terminal {
  leave(): void;
  hasDied(): boolean;
  emit: Emit;
  attended?: boolean;
  muted?: boolean;
  stays?: boolean;
  /** What stops it from being shown questions: by the id of a message, or for one that stays by its own. */
  attending: Map<string, () => void>;
}

export interface ChannelParts {
  /** Has claw call `connect`, unless it has already. */
  connected(): Promise<void>;
  inbox(): Promise<Inbox>;
  /** Nothing while the policy is broken. */
  questions(): Promise<Questions | undefined>;
  /** Takes a piece whose terminal has gone, when no other is open. */
  forward(piece: Piece): Promise<void>;
}

/** The holder's side of the channel: it passes messages to and from the terminals that are attached. */
export class TerminalChannel {
  readonly #parts: ChannelParts;
  readonly #attached = new Map<string, Terminal>();
  /** The ids of each terminal's messages whose reply it has not been sent. */
  readonly #open = new Map<string, Set<string>>();
  /** Terminals that have detached for good, though their process may still be alive. */
  readonly #left = new Set<string>();
  #link!: ChannelLink;
  #inbox!: Inbox;

  constructor(parts: ChannelParts) {
    this.#parts = parts;
  }

  async connect(link: ChannelLink): Promise<Connection> {
    this.#inbox = await this.#parts.inbox();
    this.#link = link;
    return {
      limits: {},
      // A terminal drops a piece that it has shown.
      deduplicates: true,
      send: (piece) => this.#send(piece),
      show: ({ chat }, turn, activity) => this.#show(chat, turn, activity),
      close: async () => this.#attached.clear(),
    };
  }

  async link(): Promise<ChannelLink> {
    await this.#parts.connected();
    return this.#link;
  }

  /** Streams a terminal's events to it for as long as it stays. */
  async attach({ waiting, muted, stays, ...seat }: AttachParams, caller: Caller): Promise<void> {
    const { promise: left, resolve: leave } = Promise.withResolvers<void>();
    // A process in another container cannot be seen at all.
    const visible = isAlive(seat.chat);
    const terminal: Terminal = {
      leave,
      hasDied: () => visible && !isAlive(seat.chat),
      emit: (event) => caller.emit(event),
      attended: seat.local.attended,
      muted,
      stays,
      attending: new Map(),
    };
    // Both come before connecting, which sends what the outbox holds.
    this.#attached.set(seat.chat, terminal);
    for (const { id } of waiting) this.#expect(seat.chat, id);
    try {
      (await this.link()).ready();
      const questions = stays && (await this.#parts.questions());
      if (questions) terminal.attending.set(seat.chat, attend(questions, seat, terminal.emit));
      for (const message of waiting) await this.say(seat, message);
      await unlessAborted(caller.signal, left).catch(() => undefined);
    } finally {
      for (const stop of terminal.attending.values()) stop();
      if (this.#attached.get(seat.chat) === terminal) this.#attached.delete(seat.chat);
    }
  }

  /** Ends the terminal's `attach`. It reads to that end, so no piece is sent to a terminal that is leaving. */
  detach(chat: string): void {
    this.#attached.get(chat)?.leave();
    this.#attached.delete(chat);
    this.#left.add(chat);
    setTimeout(() => this.#left.delete(chat), LINGER_MS).unref();
  }

  /** Commits a message. One that is too long, or the like, is answered with the reason. */
  async say(seat: Seat, { question, ...said }: Said): Promise<void> {
    const [{ chat }, { id }] = [seat, said];
    const local = { ...seat.local, question };
    const link = await this.link();
    const earlier = link.receipt({ chat, id });
    this.#expect(chat, id);
    // Its reply may have gone to a connection that was closing.
    if (earlier?.reply !== undefined) return this.#replyFromReceipt(chat, id);
    try {
      await link.receive({ ...said, chat, local, direct: true, sender: { id: 'owner', name: 'owner' } });
    } catch (error) {
      if (!isInputRefused(error)) throw error;
      return this.#reply(chat, id, { text: error.message, ending: 'failed' });
    }
    await this.#watch(seat, id);
  }

  /** Tells the terminals whose messages wait in this conversation what is ahead of them now. */
  explainWaits(conversation: string): void {
    for (const [chat, { emit }] of this.#attached) {
      const receipts = Array.from(this.#open.get(chat) ?? [], (id) => this.#link?.receipt({ chat, id }));
      const waiting = receipts.find(
        (each) => each?.status === 'pending' && each.input.conversation === conversation,
      );
      if (waiting) explainWait(this.#inbox, waiting.input, emit);
    }
  }

  /** Has a terminal told of whatever holds up its message. */
  async #watch(seat: Seat, id: string): Promise<void> {
    const { chat } = seat;
    const questions = await this.#parts.questions();
    const terminal = this.#attached.get(chat);
    const receipt = this.#link.receipt({ chat, id });
    if (!terminal || !receipt || !this.#open.get(chat)?.has(id)) return;
    const { input, status } = receipt;
    if (status === 'pending') explainWait(this.#inbox, input, terminal.emit);
    if (questions && !terminal.stays && !terminal.attending.has(id))
      terminal.attending.set(id, attend(questions, seat, terminal.emit, input));
  }

  /** A piece waits for its own terminal while that process lives. Then it goes wherever the owner is. */
  async #send(piece: Piece): Promise<void> {
    const { chat } = piece.to;
    // The socket of a killed terminal takes a moment to close, and what is written to it meanwhile is lost.
    for (const [each, terminal] of this.#attached) if (terminal.hasDied()) this.#attached.delete(each);
    const own = this.#attached.get(chat);
    if (!own && !this.#left.has(chat) && isAlive(chat))
      throw notSent('when-ready', 'its terminal is not attached');

    const answered = piece.ending ? this.#takenBy(chat, piece.turn) : [];
    this.#settle(chat, answered);
    if (own) return own.emit({ type: 'piece', piece, missed: false, messages: answered });

    const others = [...this.#attached.values()].filter(({ muted }) => !muted);
    const other = others.findLast(({ attended }) => attended) ?? others.at(-1);
    const missed = chat !== WHEREVER_THE_OWNER_IS.chat;
    if (other) return other.emit({ type: 'piece', piece, missed, messages: [] });
    if (chat === NEXT_TERMINAL.chat) throw notSent('when-ready', 'no terminal is open');
    await this.#parts.forward(piece);
  }

  #show(chat: string, turn: string, activity: Activity): void {
    const messages = activity.type === 'started' ? this.#takenBy(chat, turn) : [];
    this.#attached.get(chat)?.emit({ type: 'activity', turn, activity, messages });
    if (activity.type !== 'ended') return;
    // No piece follows a command that has nothing to say.
    for (const id of this.#takenBy(chat, turn)) {
      if (this.#link.receipt({ chat, id })!.reply === '') this.#replyFromReceipt(chat, id);
    }
  }

  #replyFromReceipt(chat: string, id: string): void {
    const { turn, reply, status } = this.#link.receipt({ chat, id })!;
    this.#reply(chat, id, { turn, text: reply!, ending: status as Piece['ending'] });
  }

  #reply(chat: string, id: string, content: Pick<Piece, 'text' | 'ending' | 'turn'>): void {
    const piece = { ...content, id, to: { channel: this.#link.name, chat } };
    this.#settle(chat, [id]);
    this.#attached.get(chat)?.emit({ type: 'piece', piece, missed: false, messages: [id] });
  }

  #takenBy(chat: string, turn: string | undefined): string[] {
    return [...(this.#open.get(chat) ?? [])].filter(
      (id) => turn && this.#link.receipt({ chat, id })?.turn === turn,
    );
  }

  #expect(chat: string, id: string): void {
    this.#open.set(chat, (this.#open.get(chat) ?? new Set<string>()).add(id));
  }

  #settle(chat: string, ids: string[]): void {
    const open = this.#open.get(chat);
    const attending = this.#attached.get(chat)?.attending;
    for (const id of ids) {
      open?.delete(id);
      attending?.get(id)?.();
      attending?.delete(id);
    }
    if (open?.size === 0) this.#open.delete(chat);
  }
}

function isAlive(chat: string): boolean {
  try {
    return process.kill(Number.parseInt(chat), 0);
  } catch {
    return false;
  }
}
