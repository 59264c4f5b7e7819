// What happens before an actor may change files: a look at them, and a span for each area that can be protected.
import type { Actor } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { type Area, areaOfFile, areasOf, covers, overlap } from './areas.ts';
import type { Author } from './changes.ts';
import { excess, type Gap, NO_ROOM } from './coverage.ts';
import type { Desk, Journal } from './journal.ts';
import { type BytePath, statsAt, toBytePath } from './paths.ts';
import { type Span, spanOf } from './spans.ts';
import { largeKey } from './versions.ts';

/** A folder with more is not looked at between the commands of one turn, unless they are far apart. */
const MAX_QUICK_FILES = 2000;
const MAX_QUICK_LARGE_FILES = 20;

/** What an actor is about to be able to change. */
export interface Reach {
  /** The one file that a tool writes. */
  file?: Area;
  folders: Area[];
  /** Those that the `undoSkip` setting leaves out. */
  skipped: BytePath[];
}

interface Outcome {
  /** Absent where the area is not looked at. */
  slow?: boolean;
  gap?: Omit<Gap, 'root'>;
}

export function reachOf({ rights, turn }: Actor, file: string | undefined, skipped: BytePath[]): Reach {
  const { frozen } = turn.conversation;
  // A confined skill's own folder is thrown away, and holds only copies.
  const isKept = ({ root }: Area): boolean =>
    !frozen || !!frozen.inherited || !isInside(toBytePath(rights.workspace), root);
  const folders = areasOf(rights, skipped).filter(isKept);
  if (file === undefined) {
    const isReached = (root: BytePath): boolean =>
      areasOf(rights).some((area) => overlap(area, { root, excluded: [], guarded: [] }));
    return { folders, skipped: skipped.filter(isReached) };
  }
  const area = areaOfFile(rights, file);
  // A write to a file with other hard links changes those too.
  const hasTwins = (statsAt(area.root)?.nlink ?? 1) > 1;
  return {
    file: isKept(area) ? area : undefined,
    folders: hasTwins ? folders.filter((folder) => covers(folder, area.root)) : [],
    skipped: [],
  };
}

/** Returns the spans, which begin now, and what cannot be protected and the owner has yet to accept. */
export async function prepare(
  journal: Journal,
  desk: Desk,
  { actor, author, reach }: { actor: Actor; author: Author; reach: Reach },
): Promise<{ spans: Span[]; gaps: Gap[] }> {
  const outcomes: [Area, Outcome][] = [];
  for (const area of reach.folders) outcomes.push([area, await prepareFolder(journal, desk, actor, area)]);
  if (reach.file) outcomes.push([reach.file, await prepareFile(journal, desk, reach.file)]);

  const from = journal.now();
  const unwatched = outcomes.flatMap(([{ root }, { slow }]) => (slow === undefined ? root : []));
  const began = journal.spans.find((span) => span.author.task === author.task)?.author.began ?? from;
  const full = { ...author, began, unprotected: reach.file ? [] : [...reach.skipped, ...unwatched] };
  return {
    spans: outcomes.flatMap(([area, { slow }]) =>
      slow === undefined ? [] : spanOf(actor, { author: full, area, exact: area === reach.file, slow, from }),
    ),
    gaps: outcomes
      .filter(([area]) => !reach.file || area === reach.file)
      .flatMap(([{ root }, { gap }]) => (gap ? { ...gap, root } : []))
      .filter(({ root, passing }) => passing || !desk.roots.isAccepted(root)),
  };
}

async function prepareFile(journal: Journal, desk: Desk, area: Area): Promise<Outcome> {
  const { large, incomplete } = await journal.look(desk, area);
  // Tools write in place, and nothing over 50 MiB.
  for (const file of large) {
    const key = largeKey(desk.inventory.identityOf(file.stats), file.stats);
    if (!desk.contents.has(key)) await desk.holds.copy(key, file);
  }
  return { slow: false, gap: incomplete ? { reason: NO_ROOM, passing: true } : undefined };
}

async function prepareFolder(
  journal: Journal,
  desk: Desk,
  { turn, signal }: Actor,
  area: Area,
): Promise<Outcome> {
  const near = journal.spans.filter((span) => overlap(span.area, area) && !span.leftAt);
  const isSeen = near.some((span) => span.slow && JSON.stringify(span.area) === JSON.stringify(area));
  if (isSeen && near.every((span) => span.turn === turn.id)) return { slow: true };

  const known = await desk.roots.gapIn(area, desk.contents.roomForSmall(), signal);
  if (known) return { gap: known };
  const tally = await journal.look(desk, area, signal);
  const reason = excess(tally, journal.limits);
  if (reason) {
    desk.roots.setProblem(area.root, reason);
    return { gap: { reason } };
  }

  const unheld = await desk.holds.hold(tally.large, journal.limits.maxBytes - tally.smallBytes);
  const slow = tally.files > MAX_QUICK_FILES || tally.large.length > MAX_QUICK_LARGE_FILES;
  if (tally.incomplete) return { slow, gap: { reason: NO_ROOM, passing: true } };
  const tooLarge = `${Math.ceil(unheld / 2 ** 20)} MiB of its large files can be neither copied nor linked to claw's home`;
  return { slow, gap: unheld > 0 ? { reason: tooLarge } : undefined };
}
