import type { Context } from '@claw/core';
import type manifest from './manifest.ts';

const TICK_MS = 250;

/** It reads the clock a few times a second. Replace that with your own timer, queue or hosted service. */
export default function start(ctx: Context<typeof manifest>): void {
  let timer: NodeJS.Timeout | undefined;

  ctx.provide('scheduler', {
    async wakeAt(at) {
      clearInterval(timer);
      if (at === undefined) return;
      timer = setInterval(() => {
        if (Date.now() < at) return;
        clearInterval(timer);
        void ctx.emit('wake', undefined);
      }, TICK_MS);
    },
  });
  ctx.defer(() => clearInterval(timer));
}
