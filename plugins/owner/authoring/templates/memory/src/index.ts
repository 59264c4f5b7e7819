import type { Context } from '@claw/core';
import type manifest from './manifest.ts';
import { FileMemory } from './memory.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.provide('memory', new FileMemory(ctx.dataDir()));
}
