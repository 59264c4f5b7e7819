import type { Finding, Host } from '@claw/core';
import { plural } from '@claw/core/lib';
import type { OutboxTables } from './tables.ts';

const STUCK_MS = 5 * 60_000;

/** Names each channel on which messages have waited for longer than a retry takes. */
export function checkStuck(tables: OutboxTables, host: Host): Finding[] {
  const configured = host.instances('channels');
  return tables
    .waitingSince(Date.now() - STUCK_MS)
    .filter(({ channel }) => configured.includes(channel))
    .map(({ channel, count }) => ({
      problem: `${plural(count, 'message')} could not yet be sent on ${channel}.`,
      fix:
        host.role === 'gateway'
          ? 'See what holds them up: claw gateway logs --level warn'
          : 'Run: claw gateway start',
    }));
}
