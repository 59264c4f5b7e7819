import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Finding } from '@claw/core';
import { messageOf, misnamed, readUtf8 } from '@claw/core/lib';

/** The standing files that the agent would not see as they were written. */
export function checkFiles(dir: string, names: string[]): Finding[] {
  return [...misnamed(dir, names), ...names.flatMap((name) => checkText(join(dir, name)))];
}

function checkText(file: string): Finding[] {
  try {
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) readUtf8(file);
    return [];
  } catch (error) {
    return [{ problem: `The agent cannot read ${file} as it was written.`, fix: messageOf(error) }];
  }
}
