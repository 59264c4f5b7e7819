import type { Context, Delivery } from '@claw/core';
import { pipedInput } from '@claw/core/lib';
import { callBack, isInsideRun } from '@claw/core/lib/script';
import { need } from '@claw/core/lib/system';
import type manifest from './manifest.ts';

const MAX_BYTES = 256 * 1024;

interface Params {
  text: string;
  agent?: string;
  channel?: string;
}

/** `claw send`. It prints nothing, so it cannot spoil a script's last line. */
export function addSend(ctx: Context<typeof manifest>): void {
  ctx.add('cli', 'send', async ({ args, options: { agent, channel }, call, warn }) => {
    const text = [args.join(' '), await pipedInput(args.length > 0)].join('\n\n').trim();
    if (!text) throw new Error('Say what to send, as in: claw send "The backup has finished."');
    if (Buffer.byteLength(text) > MAX_BYTES) throw new Error('A message is at most 256 KiB.');
    if (isInsideRun() && (agent || channel))
      throw new Error("A script sends to its job's chat. Leave out --agent and --channel.");
    if (isInsideRun()) return callBack('/send', text).then(() => 0);

    const [delivery] = await call<Delivery[]>('send', { text, agent, channel } satisfies Params);
    if (!delivery || delivery.status === 'delivered') return;
    if (delivery.status === 'pending')
      return warn(`The message is waiting in the outbox. ${delivery.problem}`);
    throw new Error(`The message's delivery is ${delivery.status}: ${delivery.problem}`);
  });

  ctx.add('methods', 'send', async ({ text, agent = 'main', channel }: Params): Promise<Delivery[]> => {
    const [errands, chat] = await Promise.all([need(ctx, 'errands'), need(ctx, 'chat')]);
    const key = crypto.randomUUID();
    const turn = { id: `send:${key}`, conversation: chat.conversation({ agent }) };
    // Scripts pass on what they find in mail, feeds and pages.
    errands.announce({ id: turn.id, turn, to: errands.ownerAddress(agent, channel), text, untrusted: true });
    return errands.deliver(turn.id);
  });
}
