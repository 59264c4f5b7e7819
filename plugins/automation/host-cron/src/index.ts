import { check } from './check.ts';
import { CronDriver, type FireRequest } from './firing.ts';
import type { Ctx } from './jobs.ts';
import { listRuns, showRuns } from './runs.ts';
import { gatherFacts } from './sync-facts.ts';

export default function start(ctx: Ctx): void {
  const driver = new CronDriver(ctx);
  ctx.add('methods', 'cron.fire', (request: FireRequest) => driver.fire(request));
  ctx.add('methods', 'cron.facts', ({ path }: { path: string[] }) => gatherFacts(ctx, path));
  ctx.add('operations', 'cron runs', { run: ({ agent, job }) => listRuns(ctx, agent, job), show: showRuns });
  ctx.add('checks', 'cron', () => check(ctx));
}
