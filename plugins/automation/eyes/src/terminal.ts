import type { TerminalContext } from '@claw/core';
import { runDaemon } from './daemon.ts';
import type manifest from './manifest.ts';

export default function start(ctx: TerminalContext<typeof manifest>): void {
  ctx.add('cli', 'eyes daemon', () => runDaemon(ctx.use('host'), ctx.dataDir()));
}
