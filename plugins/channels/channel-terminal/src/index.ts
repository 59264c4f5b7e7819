import type { Context } from '@claw/core';
import { TerminalChannel } from './channel.ts';
import type manifest from './manifest.ts';
import type { AttachParams, ChatLocation, SayParams } from './protocol.ts';
import { answerProjectOffer, prepareChat } from './startup.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const channel = new TerminalChannel(ctx);
  ctx.add('channels', 'terminal', channel);
  // A reply to a terminal that has gone must not wait for the next one to open.
  ctx.add('daemons', 'terminal', () => ctx.use('chat').connect('terminal'));
  ctx.on('activity', ({ turn, activity }) => {
    if (activity.type === 'started') channel.explainWaits(turn.conversation.id);
    if (activity.type === 'ended' && activity.status) channel.showToOthers(turn);
  });

  ctx.add('methods', 'terminal.attach', (params: AttachParams, caller) => channel.attach(params, caller));
  ctx.add('methods', 'terminal.touch', ({ chat }: { chat: string }) => channel.noteOwnerAt(chat));
  ctx.add('methods', 'terminal.detach', ({ chat }: { chat: string }) => channel.detach(chat));
  ctx.add('methods', 'terminal.say', ({ message, ...identity }: SayParams) => channel.say(identity, message));
  ctx.add('methods', 'terminal.cancel', async ({ chat, ids }: { chat: string; ids: string[] }) => {
    const link = await channel.link();
    for (const id of ids) link.cancel({ chat, id });
  });
  ctx.add('methods', 'terminal.open', async (location: ChatLocation) =>
    prepareChat(ctx, await channel.link(), location),
  );
  ctx.add('methods', 'terminal.project', async (answer: ChatLocation & { grant: boolean }) =>
    answerProjectOffer(ctx, await channel.link(), answer),
  );
}
