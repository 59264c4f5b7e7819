import type { Turn } from '@claw/core';
import { addCommands } from './commands.ts';
import type { Ctx } from './jobs.ts';
import { schedule } from './tool.ts';

export default function start(ctx: Ctx): void {
  const remarks = new WeakMap<Turn, string[]>();
  ctx.on('concluding', ({ turn, remark }) => remarks.get(turn)?.forEach((line) => remark(line)));
  ctx.add('tools', 'schedule', (args, call) => {
    const remark = (line: string): void =>
      void remarks.set(call.turn, [...(remarks.get(call.turn) ?? []), line]);
    return schedule(ctx, remark, args, call);
  });
  ctx.add('panels', 'jobs', async (request) => (await import('./panel.ts')).panel(ctx, request));
  addCommands(ctx);
}
