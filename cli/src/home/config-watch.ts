import { existsSync, realpathSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Log } from '@claw/core';
import { messageOf } from '@claw/core/lib';

/** Editors save in several steps. */
const SETTLE_MS = 300;

/** Calls `onEdit` once now, and again after each burst of writes to the file. Returns the undo. */
export function watchConfig(config: string, log: Log, onEdit: () => Promise<void>): () => void {
  const report = (error: unknown): void =>
    log.warn(`An edit of ${config} may need \`claw gateway restart\`: ${messageOf(error)}`);
  const timer = setTimeout(() => void onEdit().catch(report), SETTLE_MS);
  const watching = new AbortController();

  // Its folder is watched, since an editor puts a new file in the old one's place.
  const file = existsSync(config) ? realpathSync(config) : config;
  try {
    watch(dirname(file), { signal: watching.signal }, (_, name) => {
      if (name === basename(file)) timer.refresh();
    }).on('error', report);
  } catch (error) {
    report(error);
  }
  return () => {
    watching.abort();
    clearTimeout(timer);
  };
}
