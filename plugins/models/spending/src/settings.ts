import type { Context } from '@claw/core';
import type manifest from './manifest.ts';

export const DAILY_CAPS = ['guest', 'guests', 'unattended', 'owner', 'total', 'dollars'] as const;
export type DailyCap = (typeof DAILY_CAPS)[number];

export type Ctx = Context<typeof manifest>;

const OWNERS_TOKENS = 20_000_000;
const MIN_GUESTS_TOKENS = 5_000_000;
const GUESTS_AT_THEIR_CAP = 10;

/** A cap that is off is infinite. */
export function toAmount(setting: number | 'off' = 'off'): number {
  return setting === 'off' ? Infinity : setting;
}

/** The two defaults that are worked out give way to what the owner has set beside them. */
export function resolveDailyCaps({ dailyCaps }: Ctx['config']): Record<DailyCap, number> {
  const { guest, guests, unattended, owner, total, dollars } = dailyCaps;
  return {
    guest: toAmount(guest),
    guests: toAmount(guests ?? Math.max(MIN_GUESTS_TOKENS, toAmount(guest) * GUESTS_AT_THEIR_CAP)),
    unattended: toAmount(unattended),
    owner: toAmount(owner ?? (typeof total === 'number' ? 'off' : OWNERS_TOKENS)),
    total: toAmount(total),
    dollars: toAmount(dollars),
  };
}
