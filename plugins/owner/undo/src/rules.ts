import type { Actor, Policy } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { areasOf, covers } from './areas.ts';
import type { Contents } from './contents.ts';
import { toText } from './paths.ts';
import type { Plan, Reviewer } from './plan.ts';
import { undoers } from './recorder.ts';
import { isLarge, type Version } from './versions.ts';

/** The one question that is about a place, and not about what a file would hold. */
export const OUTSIDE = 'write outside the workspace and the granted folders';

/** Holds each step to the rights and the write rules that a tool's write would meet. */
export function reviewerFor(policy: Policy, contents: Contents, actor: Actor): Reviewer {
  const { rights } = actor;
  const areas = areasOf(rights);
  return async ({ path: bytes, from, to }) => {
    const path = toText(bytes);
    const isGranted = areas.some((area) => covers(area, bytes));
    if (!isGranted && (!rights.mayAsk || rights.hidden.some((place) => isInside(place, path))))
      throw new Error('it is outside what this conversation may write');
    const change = { path, before: from && textOf(contents, from), after: to ? textOf(contents, to) : '' };
    const question = await policy.review(actor, change);
    return question ?? (isGranted ? undefined : OUTSIDE);
  };
}

/** Other guards hear of what the owner has approved, or a hook that comes back would be taken for a command's. */
export async function passOtherGuards(
  policy: Policy,
  given: Actor,
  { steps }: Plan,
): Promise<AsyncDisposable> {
  const actor = { ...given };
  undoers.add(actor);
  await using endings = new AsyncDisposableStack();
  for (const { path, question } of steps)
    if (question) endings.use(await policy.beginChange(actor, toText(path)));
  return endings.move();
}

/** What has no text of its own is described, so that no rule takes it for an empty file or an addition. */
export function textOf(contents: Contents, version: Version): string {
  const { kind, content, size } = version;
  if (kind === 'link') return `(a link to ${toText(content)})\n`;
  if (kind !== 'file') return `(a ${kind === 'special' ? 'pipe or socket' : 'folder'})\n`;
  return (
    (isLarge(version) ? undefined : contents.readSmall(content))?.toString() ?? `(a file of ${size} bytes)\n`
  );
}
