import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Host } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Target } from './settings.ts';

type Local = Extract<Target, { command: string }>;

/**
 * Runs the server in a process group of its own. Its input is the lifeline: when claw's end closes, even by
 * SIGKILL, the whole group is ended, with whatever `npx` or the server started. So it is when the server ends.
 */
const SUPERVISOR = `
set -m
{ trap : TERM; command -p cat; exec >&-; command -p sleep 1; kill -TERM 0; command -p sleep 1; kill -KILL 0; } |
  { trap : TERM; "$@" 2>&3 3>&-; kill -KILL 0; } &
wait`;

export function localTransport(host: Host, target: Local, maxBufferSize: number): StdioClientTransport {
  const { command, args, env, cwd } = target;
  if (!existsSync(cwd)) throw new Error(`Its folder, ${cwd}, does not exist.`);
  refuseAgentsCode(host, target);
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

/** An agent that could rewrite a server would run what it liked outside the sandbox. */
function refuseAgentsCode(host: Host, { command, args, cwd }: Local): void {
  const real = (paths: string[]): string[] =>
    paths.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const scripts = args.filter((arg) => /\.([cm]?[jt]s|py|sh|rb|jar)$/.test(arg));
  const code = real(['.', command, ...scripts].map((path) => resolve(cwd, path)));
  const workspaces = real(host.agents().map((agent) => host.agentDir(agent)));
  const exposed = code.find((path) => workspaces.some((workspace) => isInside(workspace, path)));
  if (exposed) throw new Error(`An agent can rewrite ${exposed}. Move the server out of its workspace.`);
}
