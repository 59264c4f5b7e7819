import type { Store } from '@claw/core';
import { describeCost, describeTokens, type Ledger, type Payer } from './ledger.ts';
import { type Ctx, DAILY_CAPS, type DailyCap, resolveDailyCaps } from './settings.ts';

/** The owner is warned when this much of a cap is used. */
const WARN_AT = 0.8;

const WHOSE: Record<DailyCap, string> = {
  guest: 'each guest',
  guests: 'all guests together',
  unattended: 'unattended work',
  owner: 'your own messages',
  total: 'all tokens',
  dollars: 'the cost',
};

/** How one cap stands today. */
export interface CapStatus {
  cap: DailyCap;
  used: number;
  /** The setting, and what the owner has added for today. */
  allowed: number;
  /** Names the calls that `used` does not count. */
  leftOut?: string;
}

/** Holds a day to `dailyCaps`. The owner, unattended work and guests each draw on their own. */
export class DailyCaps {
  readonly #store: Store;
  readonly #ledger: Ledger;
  readonly #caps: Record<DailyCap, number>;

  constructor(ctx: Ctx, ledger: Ledger) {
    this.#store = ctx.use('store');
    this.#ledger = ledger;
    this.#caps = resolveDailyCaps(ctx.config);
  }

  /** Every cap that is on. */
  list(payer: Pick<Payer, 'day' | 'guest'>): CapStatus[] {
    const used = this.#ledger.used(payer);
    const sql = 'SELECT cap, amount FROM spending_extras WHERE day = ?';
    const extras = this.#store.all<{ cap: DailyCap; amount: number }>(sql, payer.day);
    return DAILY_CAPS.filter((cap) => this.#caps[cap] < Infinity).map((cap) => ({
      cap,
      used: used[cap],
      allowed: this.#caps[cap] + (extras.find((extra) => extra.cap === cap)?.amount ?? 0),
    }));
  }

  /** The caps that this payer's calls count toward. */
  listFor(payer: Payer): CapStatus[] {
    const applies: Record<DailyCap, boolean> = {
      guest: payer.guest !== '',
      guests: payer.guest !== '',
      unattended: ['automatic', 'external'].includes(payer.origin),
      owner: payer.origin === 'owner',
      total: true,
      dollars: true,
    };
    return this.list(payer).filter(({ cap }) => applies[cap]);
  }

  /** Allows as much again as the setting, for this day only. Returns how the cap then stands. */
  extend(day: string, { cap, used, allowed }: CapStatus): CapStatus {
    const amount = Math.max(used, allowed);
    this.#store.run('INSERT OR REPLACE INTO spending_extras VALUES (?, ?, ?)', day, cap, amount);
    return { cap, used, allowed: amount + this.#caps[cap] };
  }

  setting(cap: DailyCap): string {
    return `dailyCaps.${cap}: ${this.#caps[cap]}`;
  }

  describeUsedUp({ cap }: CapStatus, payer: Payer): string {
    const whose = cap === 'guest' ? payer.guest : WHOSE[cap];
    const subject = cap === 'total' || cap === 'dollars' ? "Today's cap" : `Today's cap for ${whose}`;
    return `${subject} is used up (${this.setting(cap)}). It starts again at midnight. ${this.#waysOn(cap)}`;
  }

  /** A warning for each cap that a call of this size has brought close. One guest's is no news. */
  warnings(
    payer: Payer,
    tokens: number,
    dollars: number,
  ): { cap: DailyCap; allowed: number; text: string }[] {
    return this.listFor(payer).flatMap((status) => {
      const { cap, used, allowed } = status;
      const before = used - (cap === 'dollars' ? dollars : tokens);
      if (cap === 'guest' || before >= allowed * WARN_AT || used < allowed * WARN_AT || used >= allowed)
        return [];
      const text = `Today's cap for ${WHOSE[cap]} is nearly used up: ${describeCapStatus(status)} (${this.setting(cap)}). ${this.#waysOn(cap)}`;
      return { cap, allowed, text };
    });
  }

  #waysOn(cap: DailyCap): string {
    const lasting = `\`claw config set dailyCaps.${cap} N\` raises it for good.`;
    return this.#caps[cap] === 0
      ? lasting
      : `\`/spending more ${cap}\` allows as much again today, and ${lasting}`;
  }
}

export function describeAmount(cap: DailyCap, amount: number): string {
  return cap === 'dollars' ? describeCost(amount) : describeTokens(amount);
}

export function describeCapStatus({ cap, used, allowed }: CapStatus): string {
  return `${Math.floor(allowed > 0 ? (100 * used) / allowed : 100)}% of ${describeAmount(cap, allowed)}`;
}

export function describeWhose(cap: DailyCap): string {
  return WHOSE[cap];
}
