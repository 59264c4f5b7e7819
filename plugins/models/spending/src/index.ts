import { DAY_MS, listing, localTime } from '@claw/core/lib';
import { spendingCommand } from './command.ts';
import { DailyCaps } from './daily-caps.ts';
import { describeCost, GROUPINGS, Ledger } from './ledger.ts';
import { SpendingMeter } from './meter.ts';
import type { Ctx } from './settings.ts';

export default function start(ctx: Ctx): void {
  const { timeZone } = ctx.config;
  const ledger = new Ledger(ctx.use('store'));
  const day = new DailyCaps(ctx, ledger);

  ctx.add('meters', 'spending', new SpendingMeter(ctx, ledger, day));
  ctx.add('commands', 'spending', (text) => spendingCommand(day, localTime(timeZone).day, text));
  ctx.add('panels', 'usage', async () => (await import('./panel.ts')).panel(ledger, timeZone));

  ctx.add('cli', 'usage', ({ options: { by: given, days, json }, print }) => {
    const words = given?.toLowerCase().split(/[\s,]+/) ?? [...GROUPINGS];
    const by = GROUPINGS.filter((grouping) => words.includes(grouping));
    if (by.length !== new Set(words).size) throw new Error(`--by takes ${GROUPINGS.join(', ')}.`);

    const totals = ledger.totals(by, localTime(timeZone, Date.now() - (days - 1) * DAY_MS).day);
    print(
      listing(totals, {
        json,
        empty: 'No model was called in that time.',
        header: [...by, 'calls', 'in', 'cached', 'out', 'cost'].map((title) => title.toUpperCase()),
        row: (total) => [
          ...by.map((key) => total[key] || '-'),
          ...[total.calls, total.input, total.cached, total.output].map((count) =>
            count.toLocaleString('en-US'),
          ),
          total.cost === null ? '-' : describeCost(total.cost),
        ],
      }),
    );
  });
}
