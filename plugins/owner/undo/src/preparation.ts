// What happens before an actor may change files: a look at them, and a period for each area that can be protected.
import type { Actor } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { type BytePath, statsAt, toBytePath } from '@claw/core/lib/system';
import { type WritableArea, getFileArea, listWritableAreas, areaCovers, areasOverlap } from './areas.ts';
import type { ChangeAuthor } from './changes.ts';
import { describeExcess, type ProtectionGap, NO_ROOM } from './coverage.ts';
import type { OpenStorage, ChangeTracker } from './tracker.ts';
import { type WritePeriod, createWritePeriod } from './write-periods.ts';
import { largeKey } from './versions.ts';

/** A folder with more is not looked at between the commands of one turn, unless they are far apart. */
const MAX_QUICK_FILES = 2000;
const MAX_QUICK_LARGE_FILES = 20;

/** What an actor is about to be able to change. */
export interface WriteScope {
  /** The one file that a tool writes. */
  file?: WritableArea;
  folders: WritableArea[];
  /** Those that the `undoSkip` setting leaves out. */
  skipped: BytePath[];
}

interface AreaStatus {
  /** Absent where the area is not looked at. */
  slow?: boolean;
  gap?: Omit<ProtectionGap, 'root'>;
}

export function findWriteScope(
  { rights, turn }: Actor,
  file: string | undefined,
  skipped: BytePath[],
): WriteScope {
  const { profile } = turn.conversation;
  // A confined skill's own folder is thrown away, and holds only copies.
  const isKept = ({ root }: WritableArea): boolean =>
    !profile || !!profile.inherited || !isInside(toBytePath(rights.workspace), root);
  const folders = listWritableAreas(rights, skipped).filter(isKept);
  if (file === undefined) {
    const isReached = (root: BytePath): boolean =>
      listWritableAreas(rights).some((area) => areasOverlap(area, { root, excluded: [], guarded: [] }));
    return { folders, skipped: skipped.filter(isReached) };
  }
  const area = getFileArea(rights, file);
  // A write to a file with other hard links changes those too.
  const hasTwins = (statsAt(area.root)?.nlink ?? 1) > 1;
  return {
    file: isKept(area) ? area : undefined,
    folders: hasTwins ? folders.filter((folder) => areaCovers(folder, area.root)) : [],
    skipped: [],
  };
}

/** Returns the periods, which begin now, and what cannot be protected and the owner has yet to accept. */
export async function prepareForChanges(
  tracker: ChangeTracker,
  storage: OpenStorage,
  { actor, author, reach }: { actor: Actor; author: ChangeAuthor; reach: WriteScope },
): Promise<{ periods: WritePeriod[]; gaps: ProtectionGap[] }> {
  const outcomes: [WritableArea, AreaStatus][] = [];
  for (const area of reach.folders) outcomes.push([area, await prepareFolder(tracker, storage, actor, area)]);
  if (reach.file) outcomes.push([reach.file, await prepareFile(tracker, storage, reach.file)]);

  const from = tracker.now();
  const unwatched = outcomes.flatMap(([{ root }, { slow }]) => (slow === undefined ? root : []));
  const began = tracker.periods.find((period) => period.author.task === author.task)?.author.began ?? from;
  const full = { ...author, began, unprotected: reach.file ? [] : [...reach.skipped, ...unwatched] };
  return {
    periods: outcomes.flatMap(([area, { slow }]) =>
      slow === undefined
        ? []
        : createWritePeriod(actor, { author: full, area, exact: area === reach.file, slow, from }),
    ),
    gaps: outcomes
      .filter(([area]) => !reach.file || area === reach.file)
      .flatMap(([{ root }, { gap }]) => (gap ? { ...gap, root } : []))
      .filter(({ root, passing }) => passing || !storage.roots.isAccepted(root)),
  };
}

async function prepareFile(
  tracker: ChangeTracker,
  storage: OpenStorage,
  area: WritableArea,
): Promise<AreaStatus> {
  const { large, incomplete } = await tracker.look(storage, area);
  // Tools write in place, and nothing over 50 MiB.
  for (const file of large) {
    const key = largeKey(storage.inventory.identityOf(file.stats), file.stats);
    if (!storage.contents.has(key)) await storage.largeFiles.copy(key, file);
  }
  return { slow: false, gap: incomplete ? { reason: NO_ROOM, passing: true } : undefined };
}

async function prepareFolder(
  tracker: ChangeTracker,
  storage: OpenStorage,
  { turn, signal }: Actor,
  area: WritableArea,
): Promise<AreaStatus> {
  const near = tracker.periods.filter((period) => areasOverlap(period.area, area) && !period.leftAt);
  const isSeen = near.some((period) => period.slow && JSON.stringify(period.area) === JSON.stringify(area));
  if (isSeen && near.every((period) => period.turn === turn.id)) return { slow: true };

  const known = await storage.roots.gapIn(area, storage.contents.roomForSmall(), signal);
  if (known) return { gap: known };
  const totals = await tracker.look(storage, area, signal);
  const reason = describeExcess(totals, tracker.limits);
  if (reason) {
    storage.roots.setProblem(area.root, reason);
    return { gap: { reason } };
  }

  const unheld = await storage.largeFiles.hold(totals.large, tracker.limits.maxBytes - totals.smallBytes);
  const slow = totals.files > MAX_QUICK_FILES || totals.large.length > MAX_QUICK_LARGE_FILES;
  if (totals.incomplete) return { slow, gap: { reason: NO_ROOM, passing: true } };
  const tooLarge = `${Math.ceil(unheld / 2 ** 20)} MiB of its large files can be neither copied nor linked to claw's home`;
  return { slow, gap: unheld > 0 ? { reason: tooLarge } : undefined };
}
