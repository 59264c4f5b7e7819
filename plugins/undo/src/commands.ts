// The ways in which the owner and the model ask for an undo.
import type { Actor, Call, CliRun, Context, ToolResult, Turn, TurnInfo } from '@claw/core';
import {
  clip,
  escapeNoteTags,
  fenced,
  isOwners,
  listing,
  messageOf,
  need,
  ownerConversation,
} from '@claw/core/lib';
import type { Change, Entry } from './changes.ts';
import type { Journal } from './journal.ts';
import type manifest from './manifest.ts';
import { toText } from './paths.ts';
import type { Direction } from './plan.ts';
import { carryOut, type Result } from './undoing.ts';
import { timeOf } from './wording.ts';

type Ctx = Context<typeof manifest>;

const MAX_NOTE_LENGTH = 4000;
const IN_CHAT = { most: 12, command: '/undo' };
const IN_TERMINAL = { most: 100, command: 'claw undo' };

export async function inChat(
  ctx: Ctx,
  journal: Journal,
  direction: Direction,
  text: string,
  turn: Turn,
): Promise<string> {
  const policy = ctx.use('policy');
  const { id } = turn.conversation;
  const exposed = (await need(ctx, 'history')).exposed(id);
  const actor: Actor = { turn, signal: turn.signal, rights: await policy.rights(turn), exposed };
  const result = await carryOut(ctx, journal, {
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
  await tellModel(ctx, result);
  const reverse = result.hasChangedFiles && `\`/${direction === 'undo' ? 'redo' : 'undo'}\` reverses that.`;
  return [result.headline, result.detail && fenced(result.detail), reverse].filter(Boolean).join('\n');
}

/** The model could do as much with a command, and that can be undone too. So it asks only where a write would. */
export async function asTool(
  ctx: Ctx,
  journal: Journal,
  direction: Direction,
  call: Call,
): Promise<ToolResult> {
  const { turn } = call;
  if (!isOwners(turn)) throw new Error('Only the owner can have a change undone.');
  const { headline, detail, hasFailures } = await carryOut(ctx, journal, {
    direction,
    conversation: turn.conversation.asideOf ?? turn.conversation.id,
    actorFor: async () => call,
    style: { ...IN_CHAT, timeZone: ctx.config.timeZone },
    async confirm({ isRuled, ...question }) {
      if (isRuled || turn.origin !== 'owner')
        await ctx.use('policy').approve(call, { ...question, lasting: true });
    },
  });
  return { text: [headline, detail].filter(Boolean).join('\n'), failed: hasFailures || undefined };
}

export async function inTerminal(
  ctx: Ctx,
  journal: Journal,
  run: CliRun<{ redo?: boolean }>,
): Promise<number> {
  const result = await carryOut(ctx, journal, {
    direction: run.options.redo ? 'redo' : 'undo',
    number: numberIn(run.args[0]),
    actorFor: (change) => ownerBehind(ctx, change),
    style: { ...IN_TERMINAL, timeZone: ctx.config.timeZone },
    confirm: ({ action, detail }) => run.confirm(`This will ${action}.\n${detail}`),
  });
  await tellModel(ctx, result);
  run.print([result.headline, result.detail].filter(Boolean).join('\n'));
  return result.hasFailures ? 1 : 0;
}

export async function list(
  ctx: Ctx,
  journal: Journal,
  run: CliRun<{ limit: number; json?: boolean }>,
): Promise<void> {
  const items = await journal.use(async (desk) => {
    await journal.settle(desk);
    const summaries = [];
    for (const change of desk.changes.list(run.options.limit))
      summaries.push(summaryOf(change, await desk.changes.entries(change.id)));
    return summaries;
  });
  const counts = (item: Summary): string =>
    (['deleted', 'changed', 'created'] as const)
      .flatMap((verb) => (item[verb].length > 0 ? `${item[verb].length} ${verb}` : []))
      .join(', ');
  const time = ({ at }: Summary): string => timeOf({ at: Date.parse(at) }, ctx.config.timeZone);
  run.print(
    listing(items, {
      json: run.options.json,
      empty: 'No change to files is on record.',
      header: ['NUMBER', 'WHEN', 'AGENT', 'BY', 'STATE', 'FILES', 'REQUEST'],
      row: (item) => [
        String(item.number),
        time(item),
        item.agent,
        item.by,
        item.state,
        counts(item),
        item.request,
      ],
    }),
  );
}

type Summary = Record<'at' | 'agent' | 'conversation' | 'by' | 'state' | 'request', string> &
  Record<'deleted' | 'changed' | 'created', string[]> & { number: number };

function summaryOf({ id, at, state, author }: Change, entries: Entry[]): Summary {
  const paths = (matches: (entry: Entry) => unknown): string[] =>
    entries.filter((entry) => !entry.alike && matches(entry)).map(({ path }) => toText(path));
  return {
    number: id,
    at: new Date(at).toISOString(),
    agent: author.agent,
    conversation: author.conversation,
    by: author.kind,
    state,
    request: author.request,
    deleted: paths(({ after }) => !after),
    changed: paths(({ before, after }) => before && after),
    created: paths(({ before }) => !before),
  };
}

/** The owner at the command line, with the folders of the conversation that made the change. */
async function ownerBehind(ctx: Ctx, { author }: Change): Promise<Actor> {
  const history = await need(ctx, 'history');
  const known = history.conversation(author.conversation);
  const conversation = known ?? history.open(ownerConversation(author.agent));
  const turn: TurnInfo = { id: 'undo', conversation, inputs: [], origin: 'owner', signal: ctx.signal };
  return { turn, signal: ctx.signal, rights: await ctx.use('policy').rights(turn), exposed: false };
}

/** As a turn of its own, the note never comes between a call and its result. */
async function tellModel(ctx: Ctx, { change, headline, detail, hasChangedFiles }: Result): Promise<void> {
  if (!change || !hasChangedFiles) return;
  const { conversation } = change.author;
  if (!(await need(ctx, 'history')).conversation(conversation)) return;
  const text = escapeNoteTags(
    `The owner used undo, so these files are not as you left them. ${headline}\n${detail}`,
  );
  const input = { id: `undo-${crypto.randomUUID()}`, conversation, text: clip(text, MAX_NOTE_LENGTH) };
  try {
    (await need(ctx, 'inbox')).accept({ ...input, origin: 'automatic', engine: 'undo-note' });
  } catch (error) {
    ctx.log.warn(`The model was not told of an undo: ${messageOf(error)}`);
  }
}

function numberIn(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new Error(`"${text}" is not the number of a change. \`claw undo list\` shows those.`);
}
