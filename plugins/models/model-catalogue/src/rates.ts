import type { ConditionalPrice, ModelPrice } from '@pydantic/genai-prices';
import type { Price } from './contract.ts';
import type { Entry } from './entries.ts';

interface Call {
  promptTokens: number;
  at: Date;
  cachesForAnHour: boolean;
}

/** Nothing, for a model that is not billed by the token. One with no rates at all is free. */
export function priceOf({ prices }: Entry, { promptTokens, at, cachesForAnHour }: Call): Price | undefined {
  const rates = Array.isArray(prices) ? ratesInForce(prices, at) : prices;
  const rate = (name: string): number | undefined => {
    const listed = rates[name];
    if (typeof listed !== 'object') return listed;
    return listed.tiers.findLast(({ start }) => promptTokens > start)?.price ?? listed.base;
  };
  const input = rate('input_mtok');
  if (input === undefined && Object.keys(rates).length > 0) return undefined;
  return {
    input: input ?? 0,
    output: rate('output_mtok') ?? 0,
    cached: rate('cache_read_mtok'),
    written: (cachesForAnHour ? rate('cache_write_1h_mtok') : undefined) ?? rate('cache_write_mtok'),
  };
}

function ratesInForce(prices: ConditionalPrice[], at: Date): ModelPrice {
  return (prices.findLast(({ constraint }) => holds(constraint, at)) ?? prices[0]!).prices;
}

function holds(constraint: ConditionalPrice['constraint'], at: Date): boolean {
  if (!constraint) return true;
  if (constraint.type === 'start_date') return at >= new Date(constraint.start_date);
  const today = (time: string): Date => new Date(`${at.toISOString().slice(0, 10)}T${time}`);
  const [start, end] = [today(constraint.start_time), today(constraint.end_time)];
  return start <= end ? at >= start && at < end : at >= start || at < end;
}
