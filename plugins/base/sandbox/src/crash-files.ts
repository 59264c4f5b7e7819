import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** It is in the cache, since a crash record that a backup brought back would describe other times. */
export function getCrashFolder(dataDir: string): string {
  return join(dataDir, 'cache', 'journals');
}

/** The crash records of commands that have not been inspected, and the notices that the owner has not been given. */
export function listCrashFiles(dataDir: string): string[] {
  const folder = getCrashFolder(dataDir);
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}
