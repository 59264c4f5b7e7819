import type { OperationHandlers } from '@claw/core';
import { DAY_MS, localTime } from '@claw/core/lib';
import { table } from '@claw/core/lib/operations';
import {
  type CapStatus,
  type DailyCaps,
  describeAmount,
  describeCapStatus,
  describeWhose,
} from './daily-caps.ts';
import { describeCost, type Grouping, GROUPINGS, type Ledger, type Total } from './ledger.ts';
import type manifest from './manifest.ts';

export default function operations(
  ledger: Ledger,
  caps: DailyCaps,
  timeZone: string | undefined,
): OperationHandlers<typeof manifest> {
  const listCaps = (): CapStatus[] => caps.list({ day: localTime(timeZone).day, guest: '' });

  function allowMore(name: string): CapStatus {
    const all = listCaps();
    if (all.length === 0) throw new Error('Every daily cap is off.');
    const before = all.find(({ cap }) => cap === name.toLowerCase());
    if (!before) throw new Error(`Name one of ${all.map(({ cap }) => cap).join(', ')}. No other cap is on.`);
    const after = caps.extend(localTime(timeZone).day, before);
    if (after.allowed > before.used) return after;
    throw new Error(
      `That cap allows nothing (${caps.setting(after.cap)}). Raise it with \`claw config set dailyCaps.${after.cap} N\`.`,
    );
  }

  return {
    spending: { run: listCaps, show: showCaps },
    'spending more': {
      run: ({ cap }) => allowMore(cap),
      show: ({ cap, allowed }) =>
        `Today's cap for ${describeWhose(cap)} is now ${describeAmount(cap, allowed)}. /retry goes on with a turn that it stopped.`,
    },
    usage: {
      run: ({ by, days }) =>
        ledger.totals(parseGroupings(by), localTime(timeZone, Date.now() - (days - 1) * DAY_MS).day),
      show: (totals, { by }) => showTotals(totals, parseGroupings(by)),
    },
  };
}

function parseGroupings(text: string | undefined): Grouping[] {
  const words = text?.toLowerCase().split(/[\s,]+/) ?? [...GROUPINGS];
  const groupings = GROUPINGS.filter((grouping) => words.includes(grouping));
  if (groupings.length === new Set(words).size) return groupings;
  throw new Error(`--by takes ${GROUPINGS.join(', ')}.`);
}

function showCaps(caps: CapStatus[]): string {
  if (caps.length === 0) return 'Every daily cap is off.';
  const lines = caps.map((status) => {
    const { cap, allowed } = status;
    const amount = cap === 'guest' ? describeAmount(cap, allowed) : describeCapStatus(status);
    return `- \`${cap}\`, for ${describeWhose(cap)}: ${amount}`;
  });
  return [...lines, '\n`/spending more CAP` allows as much again today.'].join('\n');
}

function showTotals(totals: Total[], by: Grouping[]): string {
  return table(totals, {
    empty: 'No model was called in that time.',
    header: [...by, 'calls', 'in', 'cached', 'out', 'cost'].map((title) => title.toUpperCase()),
    row: (total) => [
      ...by.map((key) => total[key] || '-'),
      ...[total.calls, total.input, total.cached, total.output].map((count) => count.toLocaleString('en-US')),
      total.cost === null ? '-' : describeCost(total.cost),
    ],
  });
}
