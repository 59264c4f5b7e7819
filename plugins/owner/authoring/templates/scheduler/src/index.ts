import { join } from 'node:path';
import type { Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type manifest from './manifest.ts';
import { FileScheduler } from './scheduler.ts';

const TICK_MS = 1000;

export default function start(ctx: Context<typeof manifest>): void {
  const scheduler = new FileScheduler(join(ctx.dataDir(), 'jobs.v1.json'), ctx.use('inbox'));
  ctx.provide('scheduler', scheduler);

  function tick(): void {
    for (const job of scheduler.due()) {
      try {
        scheduler.fire(job);
      } catch (error) {
        ctx.log.warn(`${job.id} stays due: ${messageOf(error)}`);
      }
    }
  }

  ctx.add('daemons', 'my-plugin', () => {
    const timer = setInterval(tick, TICK_MS);
    ctx.defer(() => clearInterval(timer));
    tick();
  });
}
