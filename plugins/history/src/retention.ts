import { statSync, writeFileSync } from 'node:fs';
import { lstat, readdir, rm, rmdir } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import type { Context } from '@claw/core';
import { messageOf, plural } from '@claw/core/lib';
import type manifest from './manifest.ts';

const EVERY_MS = 3600 * 1000;
/** Newer files may belong to a message that is still waiting. */
const SAFE_MS = 24 * 3600 * 1000;
/** What a file and its folder take at least. */
const LEAST_BYTES = 8192;

interface Kept {
  path: string;
  bytes: number;
  at: number;
}

/** Call it when a file is saved. At most once an hour, it trims the files in the background. */
export function trimNowAndThen(ctx: Context<typeof manifest>): void {
  const stamp = join(ctx.dataDir('cache'), 'trimmed');
  if (Date.now() - (statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0) < EVERY_MS) return;
  writeFileSync(stamp, '');
  const { keptFilesMiB } = ctx.config;
  trimFiles(join(ctx.use('host').home, 'files'), keptFilesMiB * 2 ** 20)
    .then(
      (count) =>
        count > 0 &&
        ctx.log.info(`Removed ${plural(count, 'old file')}, to keep under keptFilesMiB (${keptFilesMiB}).`),
    )
    .catch((error: unknown) => ctx.log.warn(`Old files were not removed: ${messageOf(error)}`));
}

/**
 * Brings the saved files under `limit` bytes, and returns how many it removed. The conversation that keeps the
 * most loses its oldest first, so that a guest cannot crowd out the owner's.
 */
async function trimFiles(root: string, limit: number): Promise<number> {
  const conversations = [
    ...Map.groupBy(await filesIn(root), ({ path }) => relative(root, path).split(sep)[0]).values(),
  ];
  // A file's rank is what its conversation would keep if it were the oldest one left.
  const ranked = conversations.flatMap((files) => {
    let kept = 0;
    return files.toSorted((a, b) => b.at - a.at).map((file) => ({ ...file, rank: (kept += file.bytes) }));
  });

  let excess = ranked.reduce((sum, { bytes }) => sum + bytes, 0) - limit;
  let removed = 0;
  for (const { path, bytes, at } of ranked.toSorted((a, b) => b.rank - a.rank)) {
    if (excess <= 0) break;
    if (Date.now() - at < SAFE_MS) continue;
    await rm(path, { force: true });
    await rmdir(dirname(path)).catch(() => undefined);
    excess -= bytes;
    removed++;
  }
  return removed;
}

async function filesIn(root: string): Promise<Kept[]> {
  const files: Kept[] = [];
  for (const entry of await readdir(root, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    const stats = entry.isFile() && (await lstat(path).catch(() => undefined));
    if (stats) files.push({ path, bytes: Math.max(stats.size, LEAST_BYTES), at: stats.mtimeMs });
  }
  return files;
}
