import type { TerminalContext } from '@claw/core';
import { addOperations } from '@claw/core/lib/operations';
import type manifest from './manifest.ts';

export default function start(ctx: TerminalContext<typeof manifest>): void {
  addOperations(ctx, () => import('./terminal-operations.ts'), ctx);
}
