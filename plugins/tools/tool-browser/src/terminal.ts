import { login } from './login.ts';
import type { TerminalCtx } from './settings.ts';

export default function start(ctx: TerminalCtx): void {
  ctx.add('cli', 'browser login', (run) => login(ctx, run));
}
