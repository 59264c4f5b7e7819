import { messageOf } from '@claw/core/lib';
import { passGuards } from '@claw/core/lib/engine';
import type { ToolIntent, GuardVerdict } from './protocol.ts';
import { piActor, MAX_TEXT_CHARS, type TurnScope } from './scope.ts';

/** Guards are written for claw's tools, so they see pi's under those names. */
const NAMES = new Map([
  ['bash', 'shell'],
  ['ls', 'list'],
  ['find', 'list'],
  ['grep', 'search'],
]);

export async function askGuards(
  { ctx, turn, signal }: TurnScope,
  { tool, args }: ToolIntent,
): Promise<GuardVerdict> {
  try {
    const actor = piActor(turn, await ctx.use('policy').rights(turn), signal);
    const call = { ...actor, turn, tools: [], outputLimit: MAX_TEXT_CHARS };
    for (const each of tool === 'edit' ? splitEdits(args) : [args])
      await passGuards(ctx, each, { ...call, id: crypto.randomUUID(), tool: NAMES.get(tool) ?? tool });
    return {};
  } catch (error) {
    return { block: true, reason: ctx.use('host').redact(messageOf(error)) };
  }
}

function splitEdits({ path, edits }: ToolIntent['args']): ToolIntent['args'][] {
  return (edits as ToolIntent['args'][]).map(({ oldText, newText }) => ({
    path,
    old: oldText,
    new: newText,
  }));
}
