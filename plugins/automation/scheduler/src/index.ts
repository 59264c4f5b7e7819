import type { Context } from '@claw/core';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  let timer: NodeJS.Timeout | undefined;

  /** Timers stand still while the machine sleeps, so the wall clock is read again after each `leewayMs`. */
  function wait(at: number, leewayMs: number): void {
    const began = Date.now();
    function look(): void {
      const now = Date.now();
      if (now >= at || now < began) void ctx.emit('wake', undefined);
      else wait(at, leewayMs);
    }
    timer = setTimeout(look, Math.min(Math.max(at - began, 0), leewayMs));
  }

  ctx.provide('scheduler', {
    async wakeAt(at, leewayMs) {
      clearTimeout(timer);
      if (at !== undefined) wait(at, leewayMs);
    },
  });
  ctx.defer(() => clearTimeout(timer));
}
