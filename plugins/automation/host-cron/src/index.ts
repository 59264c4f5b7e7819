import { check } from './check.ts';
import { addCommands } from './commands.ts';
import { addFiring } from './firing.ts';
import type { Ctx } from './jobs.ts';
import { plan } from './plan.ts';
import { printRuns } from './runs.ts';

export default function start(ctx: Ctx): void {
  addCommands(ctx);
  addFiring(ctx);
  ctx.add('methods', 'cron.plan', (params: { path: string[] }) => plan(ctx, params.path));
  ctx.add('cli', 'cron runs', (run) => printRuns(ctx, run));
  ctx.add('checks', 'cron', () => check(ctx));
}
