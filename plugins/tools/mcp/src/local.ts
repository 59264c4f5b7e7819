import { existsSync } from 'node:fs';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { LocalTarget } from './settings.ts';

/**
 * Runs the server in a process group of its own. Its input is the lifeline: when claw's end closes, even by
 * SIGKILL, the whole group is ended, with whatever `npx` or the server started. So it is when the server ends.
 * A frozen server may have stopped reading, so that the end of its input goes unseen. SIGTERM ends the group then.
 */
const SUPERVISOR = `
set -m
trap 'kill -KILL %1' TERM
{ trap : TERM; command -p cat; exec >&-; command -p sleep 1; kill -TERM 0; command -p sleep 1; kill -KILL 0; } |
  { trap : TERM; "$@" 2>&3 3>&-; kill -KILL 0; } &
wait`;

export function localTransport(target: LocalTarget, maxBufferSize: number): StdioClientTransport {
  const { command, args, env, cwd } = target;
  if (!existsSync(cwd)) throw new Error(`Its folder, ${cwd}, does not exist.`);
  return new StdioClientTransport({
    command: 'bash',
    // Without --norc, bash takes a socket on its input for a remote login and runs ~/.bashrc.
    args: ['--norc', '-c', `exec 3>&2 2>/dev/null${SUPERVISOR}`, 'claw', command, ...args],
    env,
    cwd,
    stderr: 'pipe',
    maxBufferSize,
  });
}
