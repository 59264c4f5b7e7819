// What `claw eyes events` shows.
import type { JobRun, Jobs } from '@claw/jobs';
import { findSource } from './definition.ts';
import { listRoutes } from './routes.ts';
import type { Watch } from './types.ts';
import { INPUT_PREFIX, type RecordedEvent, type WatchDatabase } from './watch-database.ts';

export interface ListedEvent extends RecordedEvent {
  /** What came of it. It is `delivered` only once the owner's chat has a message. */
  status: string;
}

/** Newest first. The ticks of a clock are recorded only as its job's runs. */
export function listEvents(jobs: Jobs, database: WatchDatabase, watch: Watch): ListedEvent[] {
  const routes = listRoutes(watch).map((route) => ({ ...route, runs: jobs.runs(route.job) }));
  const seen = database.events(watch.id).map((recorded) => {
    const { input } = recorded;
    const route = routes.find(({ runs }) => runs.some((run) => run.input === input));
    return { ...recorded, status: input ? describeOutcome(route?.runs ?? [], input) : 'waiting' };
  });
  const ticks = routes.flatMap(({ detector, handler, runs }) => {
    if (findSource(watch.definition, detector).type !== 'schedule') return [];
    const byClock = runs.filter(({ input }) => input && !input.startsWith(INPUT_PREFIX));
    return [...Map.groupBy(byClock, ({ dueAt }) => dueAt)].map(([dueAt, [run]]) => {
      const event = { type: 'schedule.due', detector, observedAt: new Date(dueAt).toISOString() };
      return { handler, event, input: run!.input, status: describeOutcome(runs, run!.input!) };
    });
  });
  const timeOf = ({ event }: ListedEvent): number => Date.parse(event.observedAt as string);
  return [...seen, ...ticks].toSorted((a, b) => timeOf(b) - timeOf(a));
}

function describeOutcome(runs: JobRun[], input: string): string {
  const first = runs.find((run) => run.input === input);
  // The oldest runs are no longer on record.
  if (!first) return 'handed over';
  // The attempts at one run share the time that it was due.
  const { status, delivery } =
    first.status === 'failed' ? runs.find(({ dueAt }) => dueAt === first.dueAt)! : first;
  if (status !== 'answered') return status;
  return delivery === 'none' ? 'nothing sent' : delivery;
}
