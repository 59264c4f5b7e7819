import type { Call, Context, ToolResult } from '@claw/core';
import { isOwners } from '@claw/core/lib/conversation';
import type manifest from './manifest.ts';
import type { Direction } from './plan.ts';
import type { ChangeTracker } from './tracker.ts';
import { runUndo } from './undo.ts';
import { IN_CHAT } from './wording.ts';

/** The model could do as much with a command, and that can be undone too. So it asks only where a write would. */
export async function runUndoTool(
  ctx: Context<typeof manifest>,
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
