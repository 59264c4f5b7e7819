import type { TerminalContext } from '@claw/core';
import { addOperations } from '@claw/core/lib/operations';
import type manifest from './manifest.ts';

export type Ctx = TerminalContext<typeof manifest>;

export default function start(ctx: Ctx): void {
  addOperations(ctx, () => import('./operations.ts'), ctx);
}
