// What the local channels share: the terminal, the HTTP API and an editor.
import type {
  Activity,
  ChannelLink,
  Connection,
  Content,
  Inbound,
  Piece,
  Receipt,
} from '../../contracts/index.ts';
import { unlessAborted } from '../../lib/time.ts';

/** A local channel sends no file, since its reader can open the path. */
export function attachmentLines({ files = [] }: Content): string[] {
  return files.map(({ path }) => `Attached: ${path}`);
}

export function textWithAttachments(content: Content, gap = '\n\n'): string {
  return [content.text, ...attachmentLines(content)].filter(Boolean).join(gap);
}

export interface RequestWatcher {
  /** Aborted when nobody waits any longer. The turn goes on. */
  signal: AbortSignal;
  onAccepted?(receipt: Receipt): void;
  onActivity(activity: Activity): void;
  /** A message from the turn other than its reply, such as a file or a notice. */
  onPiece(piece: Piece): void;
}

interface Waiter extends RequestWatcher {
  message: Inbound;
  resolve(receipt: Receipt): void;
}

/** A local channel with a chat for each request. It hands what comes back to whoever still waits for it. */
export class RequestChannel {
  /** A request that is sent again shares its chat with the first. */
  readonly #waiters = new Map<string, Set<Waiter>>();
  readonly #forward: (piece: Piece) => void;
  #link!: ChannelLink;

  /** `forward` gets the pieces whose request has ended. */
  constructor(forward: (piece: Piece) => void) {
    this.#forward = forward;
  }

  async connect(link: ChannelLink): Promise<Connection> {
    this.#link = link;
    return {
      limits: {},
      // A send that was cut off took its request with it, and forwarding drops a repeat.
      deduplicates: true,
      send: async (piece) => this.#send(piece),
      show: ({ chat }, _turn, activity) => this.#show(chat, activity),
      close: async () => undefined,
    };
  }

  /** Nothing until claw has connected the channel. */
  get link(): ChannelLink {
    return this.#link;
  }

  /** Commits the message, and resolves with its receipt when its turn has ended. */
  async exchange(message: Inbound, watcher: RequestWatcher): Promise<Receipt> {
    const earlier = this.#ended(message);
    if (earlier) return earlier;

    const { promise, resolve } = Promise.withResolvers<Receipt>();
    const waiter = { ...watcher, message, resolve };
    const waiters = this.#waiters.get(message.chat) ?? new Set();
    this.#waiters.set(message.chat, waiters.add(waiter));
    try {
      await this.#link.receive(message);
      watcher.onAccepted?.(this.#link.receipt(message)!);
      return await unlessAborted(watcher.signal, promise);
    } finally {
      waiters.delete(waiter);
      if (waiters.size === 0) this.#waiters.delete(message.chat);
    }
  }

  #send(piece: Piece): void {
    const waiters = this.#waiters.get(piece.to.chat);
    if (!waiters) return this.#forward(piece);
    for (const waiter of waiters) {
      const receipt = piece.ending && this.#ended(waiter.message);
      if (receipt) waiter.resolve(receipt);
      else waiter.onPiece(piece);
    }
  }

  #show(chat: string, activity: Activity): void {
    for (const waiter of this.#waiters.get(chat) ?? []) {
      waiter.onActivity(activity);
      // No piece follows a command that has nothing to say.
      const receipt = activity.type === 'ended' ? this.#ended(waiter.message) : undefined;
      if (receipt && !receipt.reply) waiter.resolve(receipt);
    }
  }

  #ended(message: Inbound): Receipt | undefined {
    const receipt = this.#link.receipt(message);
    return receipt?.reply === undefined ? undefined : receipt;
  }
}
