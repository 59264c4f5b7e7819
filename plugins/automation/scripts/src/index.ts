import type { Context, Delivery } from '@claw/core';
import { addOperations } from '@claw/core/lib/operations';
import type manifest from './manifest.ts';

export interface SendParams {
  text: string;
  agent?: string;
  channel?: string;
}

export default function start(ctx: Context<typeof manifest>): void {
  addOperations(ctx, () => import('./check.ts'), ctx);

  ctx.add('methods', 'send', ({ text, agent = 'main', channel }: SendParams): Promise<Delivery[]> => {
    const chat = ctx.use('chat');
    const turn = { id: `send:${crypto.randomUUID()}`, conversation: chat.conversation({ agent }) };
    // Scripts pass on what they find in mail, feeds and pages.
    chat.announce({ id: turn.id, turn, to: chat.ownerAddress(agent, channel), text, untrusted: true });
    return chat.deliver(turn.id);
  });
}
