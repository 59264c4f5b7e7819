import type { TerminalContext } from '@claw/core';
import type manifest from './manifest.ts';
import { ask, chatByLines } from './ask.ts';

export default function start(ctx: TerminalContext<typeof manifest>): void {
  ctx.add('cli', 'ask', ask);
  ctx.add('cli', 'chat', async (run) => {
    if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') return chatByLines(run);
    const { chat } = await import('./chat/index.ts');
    return chat(run, ctx.use('host'));
  });
}
