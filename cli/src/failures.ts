import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDiskFull, readText, replaceFile } from '@claw/core/lib';
import { whyReadOnly } from './home/lock.ts';
import { type FoundPackage, folderName } from './packages.ts';
import type { Paths } from './paths.ts';

// How a plugin last failed, so that `claw plugin list` can say so without running it.

const FORMAT = 1;

export function lastFailure(paths: Paths, plugin: FoundPackage): string | undefined {
  const record = JSON.parse(readText(fileOf(paths, plugin)) ?? '{}');
  return record.format === FORMAT && record.dir === plugin.dir ? record.problem : undefined;
}

/** No `problem` clears the record. */
export function recordFailure(paths: Paths, plugin: FoundPackage, problem: string | undefined): void {
  try {
    if (problem === undefined) return rmSync(fileOf(paths, plugin), { force: true });
    mkdirSync(join(paths.state, 'failures'), { recursive: true, mode: 0o700 });
    replaceFile(fileOf(paths, plugin), JSON.stringify({ format: FORMAT, dir: plugin.dir, problem }));
  } catch (error) {
    if (!isDiskFull(error) && !whyReadOnly(paths)) throw error;
  }
}

function fileOf(paths: Paths, { id }: FoundPackage): string {
  return join(paths.state, 'failures', `${folderName(id)}.json`);
}
