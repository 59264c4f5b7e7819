// The system does not record who changed a file. That is worked out from its time, and from who could write there then.
import type { Actor, Conversation, TurnInfo } from '@claw/core';
import { isInside, oneLine } from '@claw/core/lib';
import { type BytePath, toBytePath } from '@claw/core/lib/system';
import { type WritableArea, areaCovers } from './areas.ts';
import type { ChangeAuthor, ChangeLog, Doubt } from './changes.ts';
import { timestampLagMs, type Difference } from './scan.ts';

/** A time in which a turn could change an area, kept until a scan has seen what came of it. */
export interface WritePeriod {
  author: ChangeAuthor;
  turn: string;
  area: WritableArea;
  /** A tool's write to one file, and no command. */
  exact: boolean;
  /** Its area takes long to look at, so that waits for the end of the turn where it can. */
  slow: boolean;
  workspace: BytePath;
  standing: BytePath[];
  from: number;
  until?: number;
  /** When its turn ended, if its command ran on. */
  leftAt?: number;
}

export function createWritePeriod(
  { rights, turn }: Actor,
  given: Pick<WritePeriod, 'author' | 'area' | 'exact' | 'slow' | 'from'>,
): WritePeriod {
  const standing = rights.standing.map(toBytePath);
  return { ...given, turn: turn.id, workspace: toBytePath(rights.workspace), standing };
}

export function identifyAuthor(turn: TurnInfo, parent: Conversation | undefined): ChangeAuthor {
  const { id, agent, audience, kind, parent: above } = turn.conversation;
  const [input] = turn.inputs;
  const isJob = kind === 'task' || (turn.origin !== 'owner' && !!input && input.kind !== 'message');
  const own = kind === 'subagent' ? 'subagent' : isJob ? 'job' : 'chat';
  return {
    // Work that has no input, such as `claw skill run`, may use one id again and again.
    task: input ? (input.partOf ?? turn.id) : crypto.randomUUID(),
    agent,
    conversation: parent?.parent ?? above ?? id,
    speaker: kind === 'subagent' ? above : id,
    kind: audience === 'shared' ? 'shared' : own,
    request: oneLine(input?.purpose || input?.text || id, 60),
    began: 0,
    unprotected: [],
  };
}

/** Adds a difference to the change of whoever made it. Returns the maker of the new version, if it has one. */
export function recordDifference(
  changes: ChangeLog,
  periods: WritePeriod[],
  difference: Difference,
): string | undefined {
  const { path, before, after } = difference;
  const suspects = periods.filter(({ area }) => areaCovers(area, path));
  if (suspects.length === 0) return undefined;

  const { period, doubt, blurred } = findLikeliestPeriod(suspects, difference);
  const { author, workspace, standing } = period;
  const isScratch = isInside(workspace, path) && !!before?.maker;
  const isOwners = author.kind !== 'shared' && !isScratch && !standing.some((place) => isInside(place, path));
  const routine = author.kind === 'job' && before?.maker === author.speaker;
  changes.add(changes.open(author), { path, before, after, doubt, untold: isOwners }, { routine, blurred });
  if (doubt) return undefined;
  return before ? before.maker : author.speaker;
}

function findLikeliestPeriod(
  suspects: WritePeriod[],
  { at }: Difference,
): { period: WritePeriod; doubt?: Doubt; blurred: boolean } {
  // A file that is older than every period has come with a folder that was moved.
  const isDated = at !== undefined && suspects.some(({ from }) => from <= at);
  const present = suspects.filter(
    ({ from, until = Infinity }) => !isDated || (from - timestampLagMs(at) <= at && at <= until),
  );
  const period = (present.length > 0 ? present : suspects).toSorted(likeliestFirst)[0]!;
  if (present.length === 0) return { period, doubt: 'between', blurred: false };
  if (period.leftAt !== undefined) return { period, doubt: 'background', blurred: true };
  return {
    period,
    blurred: !period.exact && present.some(({ author }) => author.task !== period.author.task),
  };
}

function likeliestFirst(a: WritePeriod, b: WritePeriod): number {
  const isLeft = ({ leftAt }: WritePeriod): number => Number(leftAt !== undefined);
  return Number(b.exact) - Number(a.exact) || isLeft(a) - isLeft(b) || b.from - a.from;
}
