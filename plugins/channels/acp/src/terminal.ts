import type { TerminalContext } from '@claw/core';
import type manifest from './manifest.ts';
import { socketPath } from './protocol.ts';

export default function start(ctx: TerminalContext<typeof manifest>): void {
  const host = ctx.use('host');
  ctx.add('cli', 'acp', async (run) => {
    if (run.options.socketPath) return run.print(socketPath(host));
    const { serveEditor } = await import('./editor.ts');
    await serveEditor(run, host);
  });
}
