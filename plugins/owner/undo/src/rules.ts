import type { Actor, Policy } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { fromBytePath } from '@claw/core/lib/system';
import { listWritableAreas, areaCovers } from './areas.ts';
import type { ContentStore } from './contents.ts';
import type { UndoPlan, StepReviewer } from './plan.ts';
import { undoActors } from './recorder.ts';
import { isLarge, type FileVersion } from './versions.ts';

/** The one question that is about a place, and not about what a file would hold. */
export const OUTSIDE = 'write outside the workspace and the granted folders';

/** Holds each step to the rights and the write rules that a tool's write would meet. */
export function createStepReviewer(policy: Policy, contents: ContentStore, actor: Actor): StepReviewer {
  const { rights } = actor;
  const areas = listWritableAreas(rights);
  return async ({ path: bytes, from, to }) => {
    const path = fromBytePath(bytes);
    const isGranted = areas.some((area) => areaCovers(area, bytes));
    if (!isGranted && (!rights.mayAsk || rights.hidden.some((place) => isInside(place, path))))
      throw new Error('it is outside what this conversation may write');
    const change = {
      path,
      before: from && readVersionAsText(contents, from),
      after: to ? readVersionAsText(contents, to) : '',
    };
    const question = await policy.review(actor, change);
    return question ?? (isGranted ? undefined : OUTSIDE);
  };
}

/** Other guards hear of what the owner has approved, or a hook that comes back would be taken for a command's. */
export async function notifyOtherGuards(
  policy: Policy,
  given: Actor,
  { steps }: UndoPlan,
): Promise<AsyncDisposable> {
  const actor = { ...given };
  undoActors.add(actor);
  await using endings = new AsyncDisposableStack();
  for (const { path, question } of steps)
    if (question) endings.use(await policy.beginChange(actor, fromBytePath(path)));
  return endings.move();
}

/** What has no text of its own is described, so that no rule takes it for an empty file or an addition. */
export function readVersionAsText(contents: ContentStore, version: FileVersion): string {
  const { kind, content, size } = version;
  if (kind === 'link') return `(a link to ${fromBytePath(content)})\n`;
  if (kind !== 'file') return `(a ${kind === 'special' ? 'pipe or socket' : 'folder'})\n`;
  return (
    (isLarge(version) ? undefined : contents.readSmall(content))?.toString() ?? `(a file of ${size} bytes)\n`
  );
}
