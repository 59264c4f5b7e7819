import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** It is in the cache, since a journal that a backup brought back would describe other times. */
export function journalsIn(dataDir: string): string {
  return join(dataDir, 'cache', 'journals');
}

/** The journals of commands that have not been inspected, and the notices that the owner has not been given. */
export function leftoversIn(dataDir: string): string[] {
  const folder = journalsIn(dataDir);
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}
