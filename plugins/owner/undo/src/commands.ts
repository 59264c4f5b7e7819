// The ways in which the owner and the model ask for an undo.
import type { Actor, Call, CliRun, Context, ToolResult, Turn, TurnInfo } from '@claw/core';
import { fenced } from '@claw/core/lib';
import { isOwners, ownerConversation } from '@claw/core/lib/conversation';
import type { Change } from './changes.ts';
import type { ChangeTracker } from './tracker.ts';
import type manifest from './manifest.ts';
import { tellModel } from './note.ts';
import type { Direction } from './plan.ts';
import { runUndo } from './undo.ts';

type Ctx = Context<typeof manifest>;

const IN_CHAT = { maxNames: 12, command: '/undo' };
const IN_TERMINAL = { maxNames: 100, command: 'claw undo' };

export async function inChat(
  ctx: Ctx,
  tracker: ChangeTracker,
  direction: Direction,
  text: string,
  turn: Turn,
): Promise<string> {
  const policy = ctx.use('policy');
  const { id } = turn.conversation;
  const exposed = ctx.use('history').exposed(id);
  const actor: Actor = { turn, signal: turn.signal, rights: await policy.rights(turn), exposed };
  const result = await runUndo(ctx, tracker, {
    direction,
    number: numberIn(text.trim()),
    conversation: id,
    actorFor: async () => actor,
    style: { ...IN_CHAT, timeZone: ctx.config.timeZone },
    // The owner gave this command, even where their conversation is a shared one.
    confirm: ({ action, detail }) =>
      policy.approve(
        { ...actor, rights: { ...actor.rights, mayAsk: true } },
        { action, detail, lasting: true },
      ),
  });
  tellModel(ctx, result);
  const reverse = result.hasChangedFiles && `\`/${direction === 'undo' ? 'redo' : 'undo'}\` reverses that.`;
  return [result.headline, result.detail && fenced(result.detail), reverse].filter(Boolean).join('\n');
}

/** The model could do as much with a command, and that can be undone too. So it asks only where a write would. */
export async function asTool(
  ctx: Ctx,
  tracker: ChangeTracker,
  direction: Direction,
  call: Call,
  remark: (line: string) => void,
): Promise<ToolResult> {
  const { turn } = call;
  if (!isOwners(turn)) throw new Error('Only the owner can have a change undone.');
  const { headline, detail, hasFailures, hasChangedFiles } = await runUndo(ctx, tracker, {
    direction,
    conversation: turn.conversation.kind === 'task' ? turn.conversation.parent : turn.conversation.id,
    actorFor: async () => call,
    style: { ...IN_CHAT, timeZone: ctx.config.timeZone },
    async confirm({ isRuled, ...question }) {
      if (isRuled || turn.origin !== 'owner')
        await ctx.use('policy').approve(call, { ...question, lasting: true });
    },
  });
  if (hasChangedFiles) remark(headline);
  return { text: [headline, detail].filter(Boolean).join('\n'), failed: hasFailures || undefined };
}

export async function inTerminal(
  ctx: Ctx,
  tracker: ChangeTracker,
  run: CliRun<{ redo?: boolean }>,
): Promise<number> {
  const result = await runUndo(ctx, tracker, {
    direction: run.options.redo ? 'redo' : 'undo',
    number: numberIn(run.args[0]),
    actorFor: (change) => ownerBehind(ctx, change),
    style: { ...IN_TERMINAL, timeZone: ctx.config.timeZone },
    confirm: ({ action, detail }) => run.confirm(`This will ${action}.\n${detail}`),
  });
  tellModel(ctx, result);
  run.print([result.headline, result.detail].filter(Boolean).join('\n'));
  return result.hasFailures ? 1 : 0;
}

/** The owner at the command line, with the folders of the conversation that made the change. */
export async function ownerBehind(ctx: Ctx, { author }: Change): Promise<Actor> {
  const history = ctx.use('history');
  const known = history.conversation(author.conversation);
  const conversation = known ?? history.open(ownerConversation(author.agent));
  const turn: TurnInfo = { id: 'undo', conversation, inputs: [], origin: 'owner', signal: ctx.signal };
  return { turn, signal: ctx.signal, rights: await ctx.use('policy').rights(turn), exposed: false };
}

function numberIn(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new Error(`"${text}" is not the number of a change. \`claw undo list\` shows those.`);
}
