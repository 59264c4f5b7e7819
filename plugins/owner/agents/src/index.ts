import type { Context } from '@claw/core';
import { addOperations } from '@claw/core/lib/operations';
import type manifest from './manifest.ts';
import { commandFor, readUnfinished } from './unfinished.ts';

export default function start(ctx: Context<typeof manifest>): void {
  addOperations(ctx, () => import('./operations.ts'), ctx);
  ctx.add('checks', 'agent-renames', async () => {
    const unfinished = readUnfinished(ctx);
    if (!unfinished) return [];
    const problem = `claw stopped while it was moving the agent ${unfinished.from}.`;
    return [{ problem, fix: `Run: ${commandFor(unfinished)}` }];
  });
}
