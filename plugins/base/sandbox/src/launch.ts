import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';

export type Environment = Record<string, string | undefined>;

export const FIRST_DESCRIPTOR = 5;

export interface LaunchOptions {
  argv: string[];
  cwd: string;
  env: Environment;
  /** The largest file that it may write. */
  fileMiB: number;
  /** Open files that it inherits, from `FIRST_DESCRIPTOR` on. */
  descriptors?: number[];
  stdin?: boolean;
  stderrApart?: boolean;
}

/**
 * Descriptor 3 is a lifeline: when claw's end of it closes, even by SIGKILL, the whole group is killed.
 * `cat` gives the command a real pipe, since /dev/stdout cannot be opened on the socket that Node makes.
 */
const SUPERVISOR = `
{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &
exec 3<&-`;
const TO_PIPE = `| /bin/sh -c 'command -p cat'`;
const EXIT = 'exit "${PIPESTATUS[0]}"';
const MERGED = `"$@" 2>&1 ${TO_PIPE}; ${EXIT}`;
const APART = `{ "$@" 2>&1 >&3 3>&- ${TO_PIPE} >&2; ${EXIT}; } 3>&1 ${TO_PIPE}; ${EXIT}`;

/** Starts a program in a process group of its own, which ends with it, with `signal` and with claw. */
export async function launchProcessGroup(
  bash: string,
  { argv, cwd, env, fileMiB, descriptors = [], stdin, stderrApart }: LaunchOptions,
  signal: AbortSignal,
): Promise<ChildProcessWithoutNullStreams> {
  signal.throwIfAborted();
  // It fails only where claw's own limit is lower. A program that is ended at the limit would dump its core.
  const limit = `ulimit -c 0 -f ${fileMiB * 1024} 2>/dev/null\n`;
  const script = `${limit}${stdin ? '' : 'exec </dev/null'}${SUPERVISOR}\n${stderrApart ? APART : MERGED}`;
  // Without --norc, bash takes a socket on its input for a remote login and runs ~/.bashrc.
  const child = spawn(bash, ['--norc', '-c', script, 'claw', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'ignore', ...descriptors],
  }) as ChildProcessWithoutNullStreams;

  const kill = (): void => {
    signal.removeEventListener('abort', kill);
    child.off('exit', kill).stdio[3]?.destroy();
    try {
      process.kill(-child.pid!, 'SIGKILL');
    } catch {
      // Nothing of the group is left.
    }
  };
  signal.addEventListener('abort', kill);
  child.once('exit', kill);
  // The command may end without reading what it was sent.
  child.stdin.on('error', () => undefined);
  await once(child, 'spawn');
  return child;
}
