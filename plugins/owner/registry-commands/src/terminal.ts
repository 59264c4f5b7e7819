import type { TerminalContext } from '@claw/core';
import { addOperations } from '@claw/core/lib/operations';
import type manifest from './manifest.ts';

export type Ctx = TerminalContext<typeof manifest>;

export default function start(ctx: Ctx): void {
  ctx.add('cli', 'registry serve', async (run) => (await import('./server.ts')).serve(ctx, run));
  addOperations(ctx, () => import('./operations.ts'), ctx);
}
