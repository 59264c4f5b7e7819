import type { Caller, CliRun, Events } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import { boot, type Duty } from '../boot.ts';
import { plainly } from '../database/upkeep.ts';
import { VERSION } from '../install.ts';
import type { Profile } from '../profile.ts';
import { keepHeapSmall, WARM_UP_TURNS } from './heap.ts';
import type { HomeLock } from './lock.ts';
import { listen, type Request, type SocketCaller, socketPath } from './socket.ts';
import { Upkeep } from './upkeep.ts';

/** What another process may ask of the holder itself. A command gives up the home for any of them. */
export type Order = 'stop' | 'reload' | 'handover';

export interface HolderStatus {
  role: Duty['role'];
  pid: number;
  version: string;
  startedAt: number;
  ready: boolean;
  config: string;
  url?: string;
  /** The `--port` that it was started with. */
  portFlag?: number;
  /** Why it runs on the last good config. */
  configFault?: string;
  broken: { id: string; problem?: string }[];
}

/** A CLI command to run in the holder. */
export interface RemoteCommand extends Pick<CliRun, 'args' | 'options' | 'cwd'> {
  name: string;
  /** The texts that the user has confirmed so far. */
  confirmed: string[];
}

/** With `unconfirmed`, the command has stopped at that text, and is to be sent again if the user accepts it. */
export interface RemoteResult {
  code: number;
  changed: boolean;
  unconfirmed?: string;
}

class Unconfirmed extends Error {}

export interface Holder {
  kernel: Kernel;
  upkeep: Upkeep;
  /** Whether a turn or a command is running. */
  isBusy(): boolean;
  /** Lets running work reach a stored step, while calls are still served. */
  drain(): Promise<void>;
  /** Closes the socket and stops the plugins. */
  close(): Promise<void>;
}

/** Runs the home's plugins and serves the private socket. The caller holds the lock. */
export async function hold(
  profile: Profile,
  duty: Duty & Pick<HolderStatus, 'portFlag'>,
  lock: HomeLock,
  onOrder: (order: Order) => void,
): Promise<Holder> {
  const turns = new Set<string>();
  let ended = 0;
  let unwatchHeap: (() => void) | undefined;
  function onActivity({ turn, activity }: Events['activity']): void {
    if (activity.type === 'started') turns.add(turn.id);
    if (activity.type !== 'ended') return;
    turns.delete(turn.id);
    if (++ended === WARM_UP_TURNS && duty.role === 'gateway') unwatchHeap = keepHeapSmall();
  }
  const kernel = boot(profile, duty, { onActivity });
  const startedAt = Date.now();
  const unrepeatable = new Set<Promise<unknown>>();
  const draining = new AbortController();

  async function status(): Promise<HolderStatus> {
    const http = duty.role === 'gateway' ? await kernel.find('http').catch(() => undefined) : undefined;
    return {
      role: duty.role,
      pid: process.pid,
      version: VERSION,
      startedAt,
      ready: duty.ready(),
      config: profile.paths.config,
      url: http?.url(),
      portFlag: duty.portFlag,
      configFault: duty.configFault?.(),
      broken: kernel.status().filter(({ state }) => state === 'broken'),
    };
  }

  async function dispatch({ method, params, config }: Request, caller: SocketCaller): Promise<unknown> {
    if (method === 'status') return status();
    if (method === 'order') {
      onOrder((params as { order: Order }).order);
      // The caller learns that the order is carried out when the socket closes.
      return new Promise(() => undefined);
    }
    if (config !== profile.paths.config) {
      throw new Error(
        `Process ${process.pid} is using this home with ${profile.paths.config}. ` +
          'Stop it first, or give this profile a CLAW_HOME of its own.',
      );
    }
    const work =
      method === 'cli'
        ? runCommand(profile, kernel, params as RemoteCommand, caller, draining.signal)
        : callMethod(kernel, method, params, caller);
    if (!isRepeatable(kernel, method)) unrepeatable.add(work);
    return work.finally(() => unrepeatable.delete(work));
  }

  const server = await listen(socketPath(profile.paths), (request, caller) =>
    dispatch(request, caller).catch((error: unknown) => {
      throw new Error(profile.secrets.redact(plainly(error, profile.paths.home)));
    }),
  );

  const upkeep = new Upkeep({ profile, duty, kernel, lock, server });

  return {
    kernel,
    upkeep,
    isBusy: () => turns.size + unrepeatable.size > 0,
    async drain() {
      // A suspended caller must not hold up the end.
      draining.abort();
      await kernel.emit('draining', undefined);
      while (unrepeatable.size > 0) await Promise.allSettled(unrepeatable);
      await upkeep.catchUp();
      // Lets the last results reach their sockets.
      await new Promise((resolve) => setImmediate(resolve));
    },
    async close() {
      await upkeep.end();
      await server.close();
      await kernel.stop();
      unwatchHeap?.();
    },
  };
}

export function isRepeatable(kernel: Kernel, method: string): boolean {
  return kernel.list('methods').some(({ name, declaration }) => name === method && declaration.repeatable);
}

async function callMethod(kernel: Kernel, name: string, params: object, caller: Caller): Promise<unknown> {
  const method = await kernel.load('methods', name);
  return method(params as never, caller);
}

async function runCommand(
  profile: Profile,
  kernel: Kernel,
  { name, confirmed, ...given }: RemoteCommand,
  caller: SocketCaller,
  draining: AbortSignal,
): Promise<RemoteResult> {
  const command = await kernel.load('cli', name);
  const run: CliRun = {
    ...given,
    print: (text) => caller.emit({ print: text }),
    drained: () => caller.drained(draining),
    warn: (text) => caller.emit({ warn: text }),
    async confirm(text) {
      if (given.options.yes) caller.emit({ warn: text });
      else if (!confirmed.includes(text)) throw new Unconfirmed(text);
    },
    call: (method, params = {}, options = {}) => {
      const emit = (event: unknown): void => options.onEvent?.(event as never);
      return callMethod(kernel, method, params, { emit, signal: options.signal ?? caller.signal }) as never;
    },
    claw: () => Promise.reject(new Error('Only a local command can run another command.')),
  };
  try {
    return { code: (await command(run)) ?? 0, changed: profile.changed };
  } catch (error) {
    if (error instanceof Unconfirmed)
      return { code: 1, changed: profile.changed, unconfirmed: error.message };
    throw error;
  }
}
