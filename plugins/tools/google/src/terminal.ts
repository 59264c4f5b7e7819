import { authGoogle } from './login.ts';
import type { TerminalCtx } from './types.ts';

export default function start(ctx: TerminalCtx): void {
  ctx.add('cli', 'auth google', (run) => authGoogle(ctx, run));
}
