import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Host } from '@claw/core';
import { readText } from '@claw/core/lib';
import { tryLock } from '@claw/core/lib/system';

export const DATABASE_FILE = 'journal.sqlite';
export const PID_FILE = 'daemon.pid';
/** The daemon holds one lock for as long as it lives, and the gateway holds the other. */
export const DAEMON_LOCK = 'daemon.lock';
export const GATEWAY_LOCK = 'gateway.lock';
/** Others take a lock for a moment, to see whether it is free. */
export const LOCK_WAIT_MS = 200;

export interface DaemonStatus {
  running: boolean;
  pid?: number;
}

export function isLocked(file: string): boolean {
  const unlock = tryLock(file);
  unlock?.();
  return !unlock;
}

export function readDaemonStatus(dataDir: string): DaemonStatus {
  if (!isLocked(join(dataDir, DAEMON_LOCK))) return { running: false };
  return { running: true, pid: Number(readText(join(dataDir, PID_FILE))) || undefined };
}

/** Starts the daemon unless one runs, and resolves once one does or none is needed any more. */
export async function ensureDaemon(host: Host, dataDir: string, isNeeded: () => boolean): Promise<void> {
  const isMissing = (): boolean => isNeeded() && !readDaemonStatus(dataDir).pid;
  if (!isMissing()) return;
  let ended = false;
  const end = (): void => void (ended = true);
  spawnClaw(host, 'eyes', 'daemon').on('exit', end).on('error', end).unref();
  while (isMissing()) {
    if (ended) throw new Error('The daemon did not start. Run `claw eyes daemon` to see why.');
    await sleep(20);
  }
}

/** Runs `claw` on this home, in a process that outlives this one. */
export function spawnClaw({ command, home, configFile }: Host, ...args: string[]): ChildProcess {
  const config = existsSync(configFile) ? ['--config', configFile] : [];
  const env = { ...process.env, CLAW_HOME: home };
  const options = { cwd: home, env, detached: true, stdio: 'ignore' } as const;
  return spawn(command[0]!, [...command.slice(1), ...args, ...config], options);
}
