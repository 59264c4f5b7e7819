import { fireForEnding, fireForInput, listen } from './events.ts';
import { type Ctx, findFlaw, findProblems, listJobs, syncJobs } from './jobs.ts';

export default function start(ctx: Ctx): void {
  // A gateway may end a turn, or be sent a webhook, before its daemons have started.
  const isGateway = ctx.use('host').role === 'gateway';
  if (isGateway) syncJobs(ctx);

  ctx.add('jobSources', 'hooks', { list: () => listJobs(ctx) });
  ctx.add('checks', 'hooks', async () => findProblems(ctx));
  ctx.add('routes', 'POST /hooks/:name', async (request) =>
    (await import('./webhooks.ts')).receiveWebhook(ctx, request),
  );
  ctx.add('listeners', 'hooks-ending', (receipt) => isGateway && fireForEnding(ctx, receipt));
  ctx.add('listeners', 'hooks-new', ({ requestedBy }) => {
    if (isGateway && requestedBy) fireForInput(ctx, 'new', requestedBy);
  });
  ctx.add('daemons', 'hooks', () => {
    for (const { problem, fix } of findProblems(ctx)) ctx.log.warn(`${problem} ${fix}`);
    for (const [index, hook] of ctx.config.hooks.entries()) {
      const flaw = findFlaw(hook);
      const text = `⚠️ Hook ${index + 1} (on ${hook.on}) does not run: it ${flaw}.`;
      if (flaw) ctx.use('outbox').notifyOwner(text, text);
    }
    if (ctx.config.hooks.length > 0) listen(ctx);
  });
}
