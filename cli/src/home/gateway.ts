import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@claw/core/lib';
import { logFor } from '../boot.ts';
import type { Paths } from '../paths.ts';
import { Profile } from '../profile.ts';
import { HomeClient } from './client.ts';
import { Crashes } from './crashes.ts';
import { inPlaceOf, type Reading, usable } from './good-config.ts';
import { type HomeLock, tryHomeLock } from './lock.ts';
import { type Ending, serve, type Shift } from './shift.ts';

/** Holds the home and runs its daemons until it is told to stop. */
export async function runGateway(first: Reading, options: Pick<Shift, 'port' | 'onReady'>): Promise<void> {
  const unlock = await takeHome(first.profile.paths);
  const log = logFor(first.profile, { role: 'gateway' }, 'gateway');
  process.on('unhandledRejection', (error) => log.error(`Unhandled: ${messageOf(error)}`));
  const crashes = new Crashes(log);

  let next = Promise.withResolvers<Ending>();
  let stopping = false;
  const end = (ending: Ending): void => {
    stopping ||= ending === 'stop';
    next.resolve(ending);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => end('stop'));

  let reading = first;
  let ending: Ending = 'reload';
  while (ending === 'reload' && !stopping) {
    const shift = { ...options, log, crashes, lock: unlock, end, ended: next.promise };
    ending = await serve(reading, shift).catch((error: unknown) => {
      // A valid setting can fail too, as a port that is taken does.
      const earlier = !reading.fault && inPlaceOf(new Profile(first.profile.paths), messageOf(error));
      if (!earlier) throw error;
      return serve(earlier, shift);
    });
    next = Promise.withResolvers();
    reading = usable(new Profile(first.profile.paths));
  }

  unlock();
  log.info('Stopped.');
  // The same process id, so a service manager sees no exit, and new code if claw was updated.
  if (ending === 'restart' && !stopping) process.execve!(process.execPath, process.argv, process.env);
}

/** Waits for a command that holds the home to hand it over. */
export async function takeHome(paths: Paths): Promise<HomeLock> {
  const client = new HomeClient(paths);
  for (; ; await sleep(2)) {
    const unlock = tryHomeLock(paths);
    if (unlock) return unlock;
    const holder = await client.status();
    if (holder?.role === 'gateway')
      throw new Error(`A gateway is already running here, as process ${holder.pid}.`);
    if (holder) await client.order('handover');
  }
}
