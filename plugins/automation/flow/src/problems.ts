import { clip, nearest } from '@claw/core/lib';

const MAX_PROBLEMS = 20;
const MAX_NAME = 80;

/** Words from a flow file, fit to show in a message. */
export function quoted(text: string): string {
  return `"${clip(text, MAX_NAME).replaceAll(/\p{Cc}/gu, ' ')}"`;
}

/** The end of a sentence about a name that is not among `known`. */
export function suggestion(name: string, known: string[]): string {
  const near = nearest(name.slice(0, MAX_NAME), known);
  return near === undefined ? '' : ` Did you mean ${quoted(near)}?`;
}

/** Throws if there are any problems. Only those that are shown are worked out. */
export function refuse(heading: string, problems: IteratorObject<string>): void {
  const found = problems.take(MAX_PROBLEMS + 1).toArray();
  if (found.length > MAX_PROBLEMS) found[MAX_PROBLEMS] = 'There are more.';
  if (found.length > 0) throw new Error([heading, ...found].join('\n- '));
}

export function* at(place: string, problems: Iterable<string>): Generator<string> {
  for (const problem of problems) yield `${place}: ${problem}`;
}
