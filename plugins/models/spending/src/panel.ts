import type { PanelBlock } from '@claw/core';
import { DAY_MS, localTime, plural } from '@claw/core/lib';
import { describeCost, describeHitRate, type Ledger, sumOf } from './ledger.ts';

const DAYS = 30;
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact' });

export function panel(ledger: Ledger, timeZone: string | undefined): PanelBlock[] {
  const today = Date.parse(localTime(timeZone).day);
  const days = Array.from({ length: DAYS }, (_, ago) =>
    new Date(today - ago * DAY_MS).toISOString().slice(0, 10),
  ).toReversed();
  const daily = ledger.totals(['day'], days[0]!);
  if (daily.length === 0)
    return [{ type: 'list', rows: [], empty: `No model was called in the last ${DAYS} days.` }];

  const sum = sumOf(daily);
  const figures = [
    { label: 'Calls', value: sum.calls.toLocaleString('en-US') },
    { label: 'Tokens in', value: COMPACT.format(sum.input) },
    { label: 'Tokens out', value: COMPACT.format(sum.output) },
    { label: 'From the cache', value: describeHitRate(sum) },
    ...(sum.cost === null
      ? []
      : [{ label: sum.unpricedCalls > 0 ? 'Cost, at least' : 'Cost', value: describeCost(sum.cost) }]),
  ];
  const bars = days.map((label) => {
    const { input = 0, cached = 0, output = 0 } = daily.find(({ day }) => day === label) ?? {};
    return { label, values: [input - cached, cached, output] };
  });
  const rows = ledger
    .totals(['model'], days[0]!)
    .map(({ model = '', calls, input, output, cost, unpricedCalls }) => ({
      title: model,
      facts: [
        plural(calls, 'call'),
        `${COMPACT.format(input)} in`,
        `${COMPACT.format(output)} out`,
        ...(unpricedCalls > 0 ? [`${unpricedCalls} with no known price`] : []),
      ],
      badge: cost === null ? undefined : { text: describeCost(cost) },
    }));
  return [
    { type: 'figures', title: `The last ${DAYS} days`, figures },
    { type: 'chart', title: 'Tokens a day', series: ['in', 'cached', 'out'], bars },
    { type: 'list', title: 'Models', rows, empty: '' },
  ];
}
