import type { ModelRequest } from '@claw/core';

/** This share of the places is the owner's alone, so that they need not wait for another's call to end. */
const OWNERS_SHARE = 0.25;

/** Whom a call is for. */
export interface Caller {
  /** `own work` is the owner's jobs and subagents. */
  kind: 'owner' | 'own work' | 'others';
  conversation: string;
}

/** Gives the place back. */
export type ReleaseSlot = () => void;

interface Waiter {
  caller: Caller;
  admit(): void;
}

export function identifyCaller({ turn }: Pick<ModelRequest, 'turn'>): Caller {
  if (!turn) return { kind: 'owner', conversation: '' };
  const { id, audience, kind, parent } = turn.conversation;
  const conversation = kind === 'subagent' ? parent : id;
  if (turn.origin === 'owner') return { kind: 'owner', conversation };
  return {
    kind: audience === 'private' && turn.origin === 'automatic' ? 'own work' : 'others',
    conversation,
  };
}

/**
 * Limits the model calls that are under way at once. A place is held only while a provider is being asked, and
 * never while a tool, a subagent or the owner is waited for, so no holder can be waiting for another place.
 */
export class CallQueue {
  readonly #places: number;
  readonly #running = new Set<Caller>();
  /** Oldest first. */
  readonly #waiting = new Set<Waiter>();

  constructor(places: number) {
    this.#places = places;
  }

  /** Takes a place, if one is free for this caller. Nobody who could have had it is waiting then. */
  tryEnter(caller: Caller): ReleaseSlot | undefined {
    return this.#hasPlaceFor(caller.kind) ? this.#take(caller) : undefined;
  }

  /** Resolves with a place, or rejects as soon as the signal is aborted. */
  async enter(caller: Caller, signal: AbortSignal): Promise<ReleaseSlot> {
    signal.throwIfAborted();
    const leave = this.tryEnter(caller);
    if (leave) return leave;

    const { promise, resolve, reject } = Promise.withResolvers<ReleaseSlot>();
    const waiter = { caller, admit: () => resolve(this.#take(caller)) };
    const giveUp = (): void => {
      this.#waiting.delete(waiter);
      reject(signal.reason);
    };
    this.#waiting.add(waiter);
    signal.addEventListener('abort', giveUp);
    return promise.finally(() => signal.removeEventListener('abort', giveUp));
  }

  #take(caller: Caller): ReleaseSlot {
    const place = { ...caller };
    this.#running.add(place);
    return () => {
      this.#running.delete(place);
      const next = this.#next();
      if (next && this.#waiting.delete(next)) next.admit();
    };
  }

  #hasPlaceFor(kind: Caller['kind']): boolean {
    if (this.#running.size >= this.#places) return false;
    if (kind === 'owner' || this.#places === Infinity) return true;
    const notOwners = this.#running.size - this.#runningOf('kind', 'owner');
    return notOwners < this.#places - Math.floor(this.#places * OWNERS_SHARE);
  }

  /** The owner first. Then the kind with the fewest calls under way, then such a conversation, then the oldest. */
  #next(): Waiter | undefined {
    let best: { waiter: Waiter; rank: number } | undefined;
    for (const waiter of this.#waiting) {
      const { kind, conversation } = waiter.caller;
      const ofKind = kind === 'owner' ? -1 : this.#runningOf('kind', kind);
      const rank = ofKind * this.#places + this.#runningOf('conversation', conversation);
      if (!best || rank < best.rank) best = { waiter, rank };
    }
    return best && this.#hasPlaceFor(best.waiter.caller.kind) ? best.waiter : undefined;
  }

  #runningOf(key: keyof Caller, value: string): number {
    let count = 0;
    for (const caller of this.#running) if (caller[key] === value) count++;
    return count;
  }
}
