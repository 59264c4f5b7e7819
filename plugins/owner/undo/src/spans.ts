// Nothing tells who changed a file. Its time, and who could write there then, do.
import type { Actor, Conversation, TurnInfo } from '@claw/core';
import { isInside, oneLine } from '@claw/core/lib';
import { type Area, covers } from './areas.ts';
import type { Author, Changes, Doubt } from './changes.ts';
import { type BytePath, toBytePath } from './paths.ts';
import { coarseness, type Difference } from './survey.ts';

/** A time in which a turn could change an area, kept until a survey has seen what came of it. */
export interface Span {
  author: Author;
  turn: string;
  area: Area;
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

export function spanOf(
  { rights, turn }: Actor,
  given: Pick<Span, 'author' | 'area' | 'exact' | 'slow' | 'from'>,
): Span {
  const standing = rights.standing.map(toBytePath);
  return { ...given, turn: turn.id, workspace: toBytePath(rights.workspace), standing };
}

export function authorOf(turn: TurnInfo, parent: Conversation | undefined): Author {
  const { id, agent, audience, frozen, asideOf } = turn.conversation;
  const [input] = turn.inputs;
  const isJob = !!asideOf || (turn.origin !== 'owner' && !!input?.engine);
  const own = frozen ? 'subagent' : isJob ? 'job' : 'chat';
  return {
    // Work that has no input, such as `claw skill run`, may use one id again and again.
    task: input ? (input.partOf ?? turn.id) : crypto.randomUUID(),
    agent,
    conversation: parent?.asideOf ?? frozen?.parent ?? asideOf ?? id,
    speaker: frozen?.parent ?? id,
    kind: audience === 'shared' ? 'shared' : own,
    request: oneLine(input?.purpose || input?.text || id, 60),
    began: 0,
    unprotected: [],
  };
}

/** Adds a difference to the change of whoever made it. Returns the maker of the new version, if it has one. */
export function recordDifference(
  changes: Changes,
  spans: Span[],
  difference: Difference,
): string | undefined {
  const { path, before, after } = difference;
  const suspects = spans.filter(({ area }) => covers(area, path));
  if (suspects.length === 0) return undefined;

  const { span, doubt, blurred } = blame(suspects, difference);
  const { author, workspace, standing } = span;
  const isScratch = isInside(workspace, path) && !!before?.maker;
  const isOwners = author.kind !== 'shared' && !isScratch && !standing.some((place) => isInside(place, path));
  const routine = author.kind === 'job' && before?.maker === author.speaker;
  changes.add(changes.open(author), { path, before, after, doubt, untold: isOwners }, { routine, blurred });
  if (doubt) return undefined;
  return before ? before.maker : author.speaker;
}

function blame(suspects: Span[], { at }: Difference): { span: Span; doubt?: Doubt; blurred: boolean } {
  // A file that is older than every span has come with a folder that was moved.
  const isDated = at !== undefined && suspects.some(({ from }) => from <= at);
  const present = suspects.filter(
    ({ from, until = Infinity }) => !isDated || (from - coarseness(at) <= at && at <= until),
  );
  const span = (present.length > 0 ? present : suspects).toSorted(likeliestFirst)[0]!;
  if (present.length === 0) return { span, doubt: 'between', blurred: false };
  if (span.leftAt !== undefined) return { span, doubt: 'background', blurred: true };
  return { span, blurred: !span.exact && present.some(({ author }) => author.task !== span.author.task) };
}

function likeliestFirst(a: Span, b: Span): number {
  const isLeft = ({ leftAt }: Span): number => Number(leftAt !== undefined);
  return Number(b.exact) - Number(a.exact) || isLeft(a) - isLeft(b) || b.from - a.from;
}
