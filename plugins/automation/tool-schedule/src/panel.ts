import type { PanelBlock, PanelRequest, PanelRow } from '@claw/core';
import { type Ctx, fieldsOf, setPaused } from './jobs.ts';

export function panel(ctx: Ctx, { action }: PanelRequest): PanelBlock[] {
  const scheduler = ctx.use('scheduler');
  for (const job of scheduler.list()) {
    if (action === `pause ${job.id}`) setPaused(ctx, job, true);
    if (action === `resume ${job.id}`) setPaused(ctx, job, false);
  }

  const rows = scheduler.list().map((job): PanelRow => {
    const [id = '', kind = '', clock, next, to, text] = fieldsOf(job);
    const [last] = scheduler.runs(id);
    return {
      title: text || id,
      text: job.paused ? clock : `${clock}. Next: ${next}`,
      facts: [id, kind, `to ${to}`, ...(last ? [`last run ${last.status}`] : [])],
      badge: job.paused ? { text: 'paused', tone: 'warn' } : undefined,
      actions: [job.paused ? { id: `resume ${id}`, label: 'Resume' } : { id: `pause ${id}`, label: 'Pause' }],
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
