import type { Context, Ending, Message, Outcome, Receipt } from '@claw/core';
import { clip, oneLine } from '@claw/core/lib';
import type manifest from './manifest.ts';
import type { Subagent } from './records.ts';

type Ctx = Context<typeof manifest>;

// It is well under what the inbox takes.
/** @limit The length of a subagent's result. */
const MAX_RESULT_CHARS = 1_000_000;
const MAX_INPUTS = 1000;
const STEPS_SHOWN = 12;
const ENDINGS: Record<Ending, string> = {
  answered: 'has answered',
  failed: 'failed before it finished',
  stopped: 'was stopped before it finished',
  interrupted: 'was interrupted before it finished',
};

/** What an idle subagent owes its parent, or else its last result. The status is the runtime's own. */
export function collectResult(ctx: Ctx, subagent: Subagent): Outcome {
  const receipts = ctx.use('inbox').receipts({ conversation: subagent.id, limit: MAX_INPUTS });
  const first = subagent.pending
    ? receipts.findIndex(({ input }) => input.id === subagent.pending!.since)
    : 0;
  const round = receipts.slice(0, first + 1 || undefined).toReversed();
  // Steering shares a turn, and so a reply, with the input that it joined.
  const turns = [...new Map(round.map((receipt) => [receipt.turn, receipt])).values()];
  const last = turns.pop()!;
  const earlier = turns.map(({ status, reply }) => `[Earlier, ${status}]\n${reply}\n\n[Then]\n`);
  return {
    status: last.status as Ending,
    text: clip(earlier.join('') + last.reply, MAX_RESULT_CHARS),
    usage: last.usage,
  };
}

/** The first line says how it ended, and holds nothing that the subagent wrote. */
export function describeResult(
  ctx: Ctx,
  { id, label, confined }: Subagent,
  { status, text }: Outcome,
): string {
  const folder = confined ? ` Its folder is ${ctx.use('history').conversation(id)!.workspace}.` : '';
  const partly =
    status === 'answered' ? '' : ' Its work may be partly done: inspect it before you repeat any.';
  return `Subagent ${id} (${label}) ${ENDINGS[status]}.${partly}${folder}\n\n${text}`;
}

export function describeState(ctx: Ctx, { id, label }: Subagent): string {
  const inbox = ctx.use('inbox');
  const [latest] = inbox.receipts({ conversation: id, limit: 1 }) as [Receipt];
  return `${id} (${label}): ${inbox.unfinished(id).length > 0 ? 'running' : latest.status}`;
}

/** Its grant, its latest steps and its last reply. */
export function describeWork(ctx: Ctx, subagent: Subagent): string {
  const history = ctx.use('history');
  const { tools, limits, model } = history.conversation(subagent.id)!.profile!;
  const steps = Iterator.from(history.recent(subagent.id, 0)).take(STEPS_SHOWN).toArray().toReversed();
  const [latest] = ctx.use('inbox').receipts({ conversation: subagent.id, limit: 1 });
  const lines = [
    describeState(ctx, subagent),
    `Model: ${model ?? 'the default'}`,
    `Tools: ${tools.map(({ name }) => name).join(', ') || 'none'}`,
    `Skills: ${limits.skills?.join(', ') || 'none'}`,
    'Latest steps:',
    ...steps.flatMap(({ message }) => stepLines(message)).map((line) => `- ${oneLine(line, 200)}`),
    ...(latest?.reply ? ['Last reply:', latest.reply] : []),
  ];
  return lines.join('\n');
}

function stepLines(message: Message): string[] {
  if (message.role === 'user') return [`was told: ${message.text}`];
  if (message.role === 'tool') return [`${message.failed ? 'got an error' : 'got'}: ${message.text}`];
  return message.calls.map((call) => `called ${call.name} ${call.arguments}`);
}
