// The file system's own lock, which holds against every program, with or without a sandbox.
import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { codeOf, oneLine } from '@claw/core/lib';

const [PROGRAM, ON, OFF] =
  process.platform === 'darwin'
    ? (['chflags', 'uchg', 'nouchg'] as const)
    : (['chattr', '+i', '-i'] as const);

export const LOCK = `${PROGRAM} ${ON}`;

/** Returns why the file could not be locked, or nothing if it is. */
export function lock(path: string): string | undefined {
  return isLocked(path) ? undefined : setFlag(ON, path);
}

export function unlock(path: string): void {
  const problem = isLocked(path) && setFlag(OFF, path);
  if (problem)
    throw new Error(`${path} is locked (${problem}). Unlock it with: sudo ${PROGRAM} ${OFF} "${path}"`);
}

/** Mere lack of permission is `EACCES`. */
function isLocked(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

function setFlag(flag: string, path: string): string | undefined {
  const { error, status, stderr } = spawnSync(PROGRAM, [flag, path], { encoding: 'utf8' });
  if (error) return `${PROGRAM} is not installed`;
  return status === 0 ? undefined : oneLine(stderr.replace(/ while .*/s, ''), 200) || `${PROGRAM} failed`;
}
