import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@claw/core/lib';
import { logFor } from '../boot.ts';
import type { Paths } from '../paths.ts';
import { Profile } from '../profile.ts';
import { HomeConnection } from './connection.ts';
import { CrashGuard } from './crash-guard.ts';
import { loadLastGoodConfig, type LoadedConfig, loadUsableConfig } from './good-config.ts';
import { type HomeLock, tryHomeLock } from './lock.ts';
import { type RunEnding, serveUntilEnded, type GatewayRun } from './gateway-run.ts';

/** Holds the home and runs its daemons until it is told to stop. */
export async function runGateway(
  first: LoadedConfig,
  options: Pick<GatewayRun, 'port' | 'onReady'>,
): Promise<void> {
  const unlock = await takeHome(first.profile.paths);
  const log = logFor(first.profile, { role: 'gateway' }, 'gateway');
  process.on('unhandledRejection', (error) => log.error(`Unhandled: ${messageOf(error)}`));
  const crashGuard = new CrashGuard(log);

  let next = Promise.withResolvers<RunEnding>();
  let stopping = false;
  const end = (ending: RunEnding): void => {
    stopping ||= ending === 'stop';
    next.resolve(ending);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => end('stop'));

  let config = first;
  let ending: RunEnding = 'reload';
  while (ending === 'reload' && !stopping) {
    const run = { ...options, log, crashGuard, lock: unlock, end, ended: next.promise };
    ending = await serveUntilEnded(config, run).catch((error: unknown) => {
      // A valid setting can fail too, as a port that is taken does.
      const earlier = !config.fault && loadLastGoodConfig(new Profile(first.profile.paths), messageOf(error));
      if (!earlier) throw error;
      return serveUntilEnded(earlier, run);
    });
    next = Promise.withResolvers();
    config = loadUsableConfig(new Profile(first.profile.paths));
  }

  unlock();
  log.info('Stopped.');
  // The same process id, so a service manager sees no exit, and new code if claw was updated.
  if (ending === 'restart' && !stopping) process.execve!(process.execPath, process.argv, process.env);
}

/** Waits for a command that holds the home to hand it over. */
export async function takeHome(paths: Paths): Promise<HomeLock> {
  const client = new HomeConnection(paths);
  for (; ; await sleep(2)) {
    const unlock = tryHomeLock(paths);
    if (unlock) return unlock;
    const holder = await client.status();
    if (holder?.role === 'gateway')
      throw new Error(`A gateway is already running here, as process ${holder.pid}.`);
    if (holder) await client.order('handover');
  }
}
