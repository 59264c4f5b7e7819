import type { CliRun, Context } from '@claw/core';
import { isInside, listing } from '@claw/core/lib';
import { fromBytePath } from '@claw/core/lib/system';
import type { Change, ChangedPath } from './changes.ts';
import { ownerBehind } from './commands.ts';
import type { ChangeTracker } from './tracker.ts';
import type manifest from './manifest.ts';
import { findMoves } from './moves.ts';
import { formatTime } from './wording.ts';

/** `claw undo list`. */
export async function list(
  ctx: Context<typeof manifest>,
  tracker: ChangeTracker,
  run: CliRun<{ limit: number; json?: boolean }>,
): Promise<void> {
  const items = await tracker.use(async (storage) => {
    await tracker.settle(storage);
    const summaries = [];
    for (const change of storage.changes.list(run.options.limit)) {
      const { standing } = (await ownerBehind(ctx, change)).rights;
      summaries.push(summaryOf(change, await storage.changes.entries(change.id), standing));
    }
    return summaries;
  });
  const counts = (item: Summary): string =>
    (['deleted', 'changed', 'moved', 'created'] as const)
      .flatMap((verb) => (item[verb].length > 0 ? `${item[verb].length} ${verb}` : []))
      .concat(item.notes.length > 0 ? ["the agent's notes"] : [])
      .join(', ');
  const time = ({ at }: Summary): string => formatTime({ at: Date.parse(at) }, ctx.config.timeZone);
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
  Record<'deleted' | 'changed' | 'created' | 'notes', string[]> & {
    number: number;
    moved: { from: string; to: string }[];
  };

/** The agent's memory and its other standing files are its `notes`, whatever happened to them. */
function summaryOf({ id, at, state, author }: Change, entries: ChangedPath[], standing: string[]): Summary {
  const isNote = ({ path }: ChangedPath): boolean =>
    standing.some((place) => isInside(place, fromBytePath(path)));
  const real = entries.filter(({ alike }) => !alike);
  const files = real.filter((entry) => !isNote(entry));
  const moves = findMoves(files);
  const arrived = new Set(moves.values());
  const paths = (matches: (entry: ChangedPath) => unknown): string[] =>
    files.filter(matches).map(({ path }) => fromBytePath(path));
  return {
    number: id,
    at: new Date(at).toISOString(),
    agent: author.agent,
    conversation: author.conversation,
    by: author.kind,
    state,
    request: author.request,
    deleted: paths(({ path, after }) => !after && !moves.has(path)),
    changed: paths(({ before, after }) => before && after),
    moved: Array.from(moves, ([from, to]) => ({ from: fromBytePath(from), to: fromBytePath(to) })),
    created: paths(({ path, before }) => !before && !arrived.has(path)),
    notes: real.filter(isNote).map(({ path }) => fromBytePath(path)),
  };
}
