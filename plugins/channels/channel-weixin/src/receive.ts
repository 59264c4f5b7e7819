import { backoffMs, messageOf, pause } from '@claw/core/lib';
import { isStale, POLL_MS, staleAdvice } from './api.ts';
import type { Line } from './line.ts';
import { isFromPerson, type Message, toInbound } from './message.ts';

/** Weixin wants an expired login left alone. A new login connects afresh, and does not wait for this. */
const STALE_PAUSE_MS = 60 * 60_000;
/** Keeps a server that answers at once with nothing from being asked without end. */
const IDLE_GAP_MS = 250;
const MAX_HOLD_MS = 5 * 60_000;

interface Updates {
  msgs?: Message[];
  get_updates_buf?: string;
  longpolling_timeout_ms?: number;
}

/** Long polling, until the line closes. The cursor moves only past what is committed. */
export async function receive(line: Line): Promise<void> {
  const { api, link, state, signal } = line;
  let holdMs = POLL_MS;
  let failures = 0;

  while (!signal.aborted) {
    const began = performance.now();
    let gapMs: number;
    try {
      const updates = await api.post<Updates>(
        'getupdates',
        { get_updates_buf: state.cursor },
        { signal, holdMs },
      );
      for (const message of updates.msgs ?? []) await handOver(line, message);
      if (updates.get_updates_buf) state.cursor = updates.get_updates_buf;

      link.report();
      // Output may have been held for a login that works after all.
      if (failures > 0) link.ready();
      failures = 0;
      holdMs = Math.min(Math.max(updates.longpolling_timeout_ms ?? 0, POLL_MS), MAX_HOLD_MS);
      gapMs = updates.msgs?.length ? 0 : IDLE_GAP_MS;
    } catch (error) {
      if (signal.aborted) return;
      link.report(isStale(error) ? staleAdvice(link.name) : messageOf(error));
      failures++;
      gapMs = isStale(error) ? STALE_PAUSE_MS : backoffMs(failures, 500, 30_000);
    }
    await pause(Math.max(0, began + gapMs - performance.now()), signal);
  }
}

async function handOver({ link, cdn, state, signal }: Line, message: Message): Promise<void> {
  signal.throwIfAborted();
  if (!isFromPerson(message)) return;
  const { from_user_id: user, context_token: token, create_time_ms: at } = message;
  if (token && state.keepContextToken(user, token, at)) link.ready();

  const inbound = toInbound(message, cdn);
  if (inbound) await link.receive(inbound);
}
