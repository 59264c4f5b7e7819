import type { PanelBlock, PanelRow } from '@claw/core';
import { describeStatus, jobFields } from './describe.ts';
import type { ScheduleContext } from './request.ts';

export async function panel(ctx: ScheduleContext): Promise<PanelBlock[]> {
  const jobs = ctx.use('jobs');
  await jobs.refresh();
  const rows = jobs.list().map((job): PanelRow => {
    const { id, kind, when, next, to, text } = jobFields(ctx, job);
    const [last] = jobs.runs(id);
    const toggle = job.paused
      ? { label: 'Resume', operation: 'job resume' }
      : { label: 'Pause', operation: 'job pause' };
    return {
      title: text || id,
      text: job.nextAt === undefined ? when : `${when}. Next: ${next}`,
      facts: [id, kind, `to ${to}`, ...(last ? [`last run ${describeStatus(last.status)}`] : [])],
      badge: job.paused ? { text: 'paused', tone: 'warn' } : undefined,
      actions: [{ ...toggle, input: { id } }],
    };
  });
  return [
    {
      type: 'list',
      rows,
      empty: 'There are no jobs. Ask for a reminder in the chat, or run `claw job add`.',
    },
  ];
}
