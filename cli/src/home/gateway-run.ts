import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Log } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import { DISK_FULL, isDiskFull, messageOf, onceThereIsRoom, within } from '@claw/core/lib';
import { explainError } from '../database/upkeep.ts';
import { Profile } from '../profile.ts';
import { watchConfig } from './config-watch.ts';
import type { CrashGuard } from './crash-guard.ts';
import { keepAsGood, type LoadedConfig, loadUsableConfig } from './good-config.ts';
import { type Order, startHomeServer } from './home-server.ts';
import type { HomeLock } from './lock.ts';
import { tellOwnerItCannotStart } from './owner-chat.ts';

/** @limit How long a stopping gateway waits for running work. What is cut off is recovered at the next start. */
const MAX_DRAIN_MS = 30_000;
/** @limit How long an edit of config.yaml waits for running work before it is applied. */
const MAX_EDIT_WAIT_MS = 10 * 60_000;

export type RunEnding = 'stop' | 'reload' | 'restart';

/** What one gateway process keeps while it starts its plugins again and again. */
export interface GatewayRun {
  port?: number;
  log: Log;
  crashGuard: CrashGuard;
  lock: HomeLock;
  onReady(): void;
  end(ending: RunEnding): void;
  ended: Promise<RunEnding>;
}

/** Runs the plugins under one loaded config. It throws only if they cannot start. */
export async function serveUntilEnded(config: LoadedConfig, run: GatewayRun): Promise<RunEnding> {
  const { profile } = config;
  const { log, port } = run;
  const { paths } = profile;
  const values = { ...profile.values };
  if (port !== undefined) profile.values.gateway = { ...(values.gateway as object), port };

  let ready = false;
  let { fault, editedAt } = config;
  const onOrder = (order: Order): void => {
    if (order === 'handover') throw new Error('A gateway is already running here.');
    run.end(order);
  };
  const processRole = {
    role: 'gateway',
    portFlag: port,
    ready: () => ready,
    configFault: () => fault,
    restart: () => run.end('restart'),
  } as const;
  const server = await startHomeServer(profile, processRole, run.lock, onOrder);
  run.crashGuard.follow(server.kernel, profile.packages);

  async function reportFault(): Promise<void> {
    const text = `The gateway runs on the last good config until this is put right. ${fault}`;
    log.error(text);
    (await server.kernel.find('outbox'))?.notifyOwner(`config:${editedAt}`, `⚠️ ${text}`);
  }

  async function onEdit(): Promise<void> {
    const fresh = new Profile(paths);
    if (fresh.editedAt === editedAt) return;
    ({ fault, editedAt } = loadUsableConfig(fresh));
    if (fault) return reportFault();
    if (isDeepStrictEqual(fresh.values, values)) return;

    log.info(`${paths.config} has changed. It applies once nothing is running.`);
    const deadline = performance.now() + MAX_EDIT_WAIT_MS;
    while (processRole.ready() && server.isBusy() && performance.now() < deadline) await sleep(50);
    if (ready) run.end('reload');
  }

  const warn = (error: unknown): void => log.warn(messageOf(error));
  const over = new AbortController();
  try {
    await checkThatItCanAnswer(server.kernel, profile);
    await startDaemons(server.kernel, log, over.signal);
    await Promise.try(() => (fault ? reportFault() : keepAsGood(paths, values))).catch(warn);
    ready = true;
    await server.upkeep.catchUp();
    const url = (await server.kernel.find('http'))?.url();
    log.info(`Ready, as process ${process.pid}${url ? `, at ${url}` : ''}.`);
    run.onReady();

    const unwatch = watchConfig(paths.config, log, onEdit);
    const ending = await run.ended;
    ready = false;
    unwatch();
    over.abort();
    await within(
      MAX_DRAIN_MS,
      () => server.drain(),
      'Some work did not finish in time, and is cut off.',
    ).catch(warn);
    return ending;
  } finally {
    over.abort();
    await server.close();
  }
}

/** A gateway that could answer nobody does not start, unless config turns off a part of that, or the disk is full. */
async function checkThatItCanAnswer(kernel: Kernel, profile: Profile): Promise<void> {
  const provider = profile.providerOf('chat');
  if (kernel.list('daemons').some(({ plugin, problem }) => plugin === provider?.id && problem)) return;
  try {
    await kernel.find('chat');
  } catch (error) {
    if (isDiskFull(error)) return;
    await tellOwnerItCannotStart(profile);
    throw new Error(explainError(error, profile.paths.home), { cause: error });
  }
}

/** The essential ones go first, so that a gateway that cannot start has received nothing. */
async function startDaemons(kernel: Kernel, log: Log, signal: AbortSignal): Promise<void> {
  const daemons = kernel.list('daemons');
  const start = async (name: string): Promise<void> => (await kernel.load('daemons', name))();
  for (const { name } of daemons.filter(({ declaration }) => declaration.essential)) await start(name);

  const left = daemons.filter(({ declaration }) => !declaration.essential).map(({ name }) => name);
  async function startRest(): Promise<void> {
    for (; left.length > 0 && !signal.aborted; left.shift()) {
      await within(10_000, () => start(left[0]!), 'it took too long').catch((error: unknown) => {
        if (isDiskFull(error)) throw error;
        log.error(`The daemon "${left[0]}" did not start: ${messageOf(error)}`);
      });
    }
  }
  // On a full disk the gateway is up meanwhile, to tell each caller why it is refused.
  await startRest().catch(() => {
    log.error(DISK_FULL);
    onceThereIsRoom(startRest, signal).then(
      () => log.info('The disk has room again.'),
      () => undefined,
    );
  });
}
