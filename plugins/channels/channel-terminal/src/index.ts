import type { Context, Questions } from '@claw/core';
import { need } from '@claw/core/lib/system';
import { TerminalChannel } from './channel.ts';
import type manifest from './manifest.ts';
import { answerOffer, opening, type OpeningParts } from './opening.ts';
import { ask, chatByLines } from './plain.ts';
import type { AttachParams, Project, SayParams, TerminalEvent } from './protocol.ts';
import { spelledOut } from './text.ts';

// The plugin runs twice: its commands in the user's process, and its channel where the home is held.
export default function start(ctx: Context<typeof manifest>): void {
  const connected = async (): Promise<void> => (await need(ctx, 'chat')).connect('terminal');
  const questions = async (): Promise<Questions | undefined> =>
    (await ctx.find('policy').catch(() => undefined))?.questions;
  const channel = new TerminalChannel({
    connected,
    questions,
    inbox: () => need(ctx, 'inbox'),
    forward: async (piece) =>
      (await need(ctx, 'outbox')).notifyOwner(piece.id, spelledOut(piece), piece.turn),
  });
  const parts = async (): Promise<OpeningParts> => ({
    link: await channel.link(),
    chat: await need(ctx, 'chat'),
    inbox: await need(ctx, 'inbox'),
    models: await need(ctx, 'models'),
    policy: await need(ctx, 'policy'),
  });

  ctx.add('channels', 'terminal', channel);
  // A reply to a terminal that has gone must not wait for the next one to open.
  ctx.add('daemons', 'terminal', connected);

  ctx.on('activity', ({ turn, activity }) => {
    if (activity.type === 'started') channel.explainWaits(turn.conversation.id);
  });

  ctx.add('methods', 'terminal.attach', (params: AttachParams, caller) => {
    caller.emit({ type: 'attached', role: ctx.use('host').role } satisfies TerminalEvent);
    return channel.attach(params, caller);
  });
  ctx.add('methods', 'terminal.touch', async ({ chat }: { chat: string }) =>
    (await questions())?.noteOwnerAt({ channel: 'terminal', chat }),
  );
  ctx.add('methods', 'terminal.detach', ({ chat }: { chat: string }) => channel.detach(chat));
  ctx.add('methods', 'terminal.say', ({ message, ...seat }: SayParams) => channel.say(seat, message));
  ctx.add('methods', 'terminal.cancel', async ({ chat, ids }: { chat: string; ids: string[] }) => {
    const link = await channel.link();
    for (const id of ids) link.cancel({ chat, id });
  });
  ctx.add('methods', 'terminal.open', async (where: Project) => opening(await parts(), where));
  ctx.add('methods', 'terminal.project', async ({ grant, ...offer }: Project & { grant: boolean }) =>
    answerOffer(await parts(), offer, grant),
  );

  ctx.add('cli', 'ask', ask);
  ctx.add('cli', 'chat', async (run) => {
    if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') return chatByLines(run);
    const { chat } = await import('./chat/index.ts');
    return chat(run, ctx);
  });
}
