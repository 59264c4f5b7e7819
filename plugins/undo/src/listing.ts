import type { CliRun, Context } from '@claw/core';
import { listing } from '@claw/core/lib';
import type { Change, Entry } from './changes.ts';
import type { Journal } from './journal.ts';
import type manifest from './manifest.ts';
import { toText } from './paths.ts';
import { timeOf } from './wording.ts';

/** `claw undo list`. */
export async function list(
  ctx: Context<typeof manifest>,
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
