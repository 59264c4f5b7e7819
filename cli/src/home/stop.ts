import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '@claw/core/lib';
import type { Paths } from '../paths.ts';
import { GatewayService } from '../service/service.ts';
import type { CommandSession } from '../command-session.ts';
import { NoAnswer, SHORT_SILENCE_MS } from './connection.ts';
import { findLockHolder } from './lock-holder.ts';

/** After this, a silent gateway is sent signals that do a healthy one no harm. */
const FIRST_SILENCE_MS = 2000;

export interface Stopped {
  pid: number;
  /** The `--port` that it was started with. */
  portFlag?: number;
  /** Whether it had to be killed. */
  killed: boolean;
}

/** Stops the gateway, even one that is suspended or whose event loop is blocked. Returns nothing if none runs. */
export async function stopGateway({
  client,
  profile: { paths },
}: CommandSession): Promise<Stopped | undefined> {
  let stopped: Stopped | undefined;
  let isWoken = false;
  for (; ; await sleep(10)) {
    try {
      const holder = await client.status(isWoken ? SHORT_SILENCE_MS : FIRST_SILENCE_MS);
      if (holder?.role !== 'gateway' || (stopped && holder.pid !== stopped.pid)) return stopped;
      stopped ??= { pid: holder.pid, portFlag: holder.portFlag, killed: false };
      await client.order('stop');
    } catch (error) {
      if (!(error instanceof NoAnswer) || stopped?.killed) throw error;
      const { holder } = error;
      if (holder && !holder.isGateway) return stopped;
      if (holder) {
        stopped = { pid: holder.pid, portFlag: holder.portFlag, killed: isWoken };
        await (isWoken ? kill(holder.pid, paths) : signal(holder.pid, paths, 'SIGTERM', 'SIGCONT'));
      } else if (isWoken) throw error;
      isWoken = true;
    }
  }
}

async function kill(pid: number, paths: Paths): Promise<void> {
  await signal(pid, paths, 'SIGKILL');
  // Its service manager takes that for a crash, and would start it again.
  const service = new GatewayService(paths);
  if (service.isInstalled()) await service.stop();
}

/** The lock's holder is looked up once more, so that a process id that has passed to another is never signalled. */
async function signal(pid: number, paths: Paths, ...signals: NodeJS.Signals[]): Promise<void> {
  if ((await findLockHolder(paths))?.pid !== pid) return;
  try {
    for (const each of signals) process.kill(pid, each);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}
