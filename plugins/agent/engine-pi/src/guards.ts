import { messageOf } from '@claw/core/lib';
import { passGuards } from '@claw/core/lib/engine';
import type { Intent, Verdict } from './protocol.ts';
import { actorOf, MAX_TEXT_CHARS, type TurnScope } from './scope.ts';

/** Guards are written for claw's tools, so they see pi's under those names. */
const NAMES = new Map([
  ['bash', 'shell'],
  ['ls', 'list'],
  ['find', 'list'],
  ['grep', 'search'],
]);

export async function judge({ ctx, turn, signal }: TurnScope, { tool, args }: Intent): Promise<Verdict> {
  try {
    const actor = actorOf(turn, await ctx.use('policy').rights(turn), signal);
    const call = { ...actor, turn, tools: [], outputLimit: MAX_TEXT_CHARS };
    for (const each of tool === 'edit' ? editsIn(args) : [args])
      await passGuards(ctx, each, { ...call, id: crypto.randomUUID(), tool: NAMES.get(tool) ?? tool });
    return {};
  } catch (error) {
    return { block: true, reason: ctx.use('host').redact(messageOf(error)) };
  }
}

function editsIn({ path, edits }: Intent['args']): Intent['args'][] {
  return (edits as Intent['args'][]).map(({ oldText, newText }) => ({ path, old: oldText, new: newText }));
}
