import { setTimeout as sleep } from 'node:timers/promises';
import type { Address } from '@claw/core';

/** How many requests a quiet chat may take at once. */
const MAX_BURST_REQUESTS = 3;

interface Debt {
  ms: number;
  at: number;
}

/** Keeps the requests to each chat of one account under its rate limit. Threads share their chat's limit. */
export class Pacer {
  readonly #intervalMs: (to: Address) => number;
  /** How long each busy chat needed, at some time, to earn its whole burst back. */
  readonly #debts = new Map<string, Debt>();

  constructor(intervalMs: (to: Address) => number) {
    this.#intervalMs = intervalMs;
  }

  /** How long it is until the chat may take another request. */
  waitMs(to: Address): number {
    return Math.max(0, this.#debtMs(to) - (MAX_BURST_REQUESTS - 1) * this.#intervalMs(to));
  }

  /** Waits until the chat may take a request, and counts one. */
  async take(to: Address): Promise<void> {
    const waitMs = this.waitMs(to);
    this.#owe(to, this.#debtMs(to) + this.#intervalMs(to));
    if (waitMs > 0) await sleep(waitMs);
  }

  /** Counts a request only if the chat has its whole burst left, so that a draft never delays a real message. */
  takeSpare(to: Address): boolean {
    if (this.#debtMs(to) > 0) return false;
    this.#owe(to, this.#intervalMs(to));
    return true;
  }

  /** Allows nothing in this chat for as long as the platform has asked. */
  hold(to: Address, ms: number): void {
    this.#owe(to, Math.max(this.#debtMs(to), ms + (MAX_BURST_REQUESTS - 1) * this.#intervalMs(to)));
  }

  #debtMs({ chat }: Address): number {
    const debt = this.#debts.get(chat);
    return debt ? remainingMs(debt) : 0;
  }

  #owe({ chat }: Address, ms: number): void {
    for (const [other, debt] of this.#debts) if (remainingMs(debt) === 0) this.#debts.delete(other);
    if (ms > 0) this.#debts.set(chat, { ms, at: Date.now() });
  }
}

/** Nothing is owed once the clock has been set back. */
function remainingMs({ ms, at }: Debt): number {
  const passedMs = Date.now() - at;
  return passedMs < 0 ? 0 : Math.max(0, ms - passedMs);
}
