import { setTimeout as sleep } from 'node:timers/promises';
import type { CallOptions } from '@claw/core';
import { commandDuty } from '../boot.ts';
import type { Paths } from '../paths.ts';
import { Profile } from '../profile.ts';
import { hold, type Holder, type HolderStatus, type Order } from './holder.ts';
import { tryHomeLock } from './lock.ts';
import { request, type Response, socketPath } from './socket.ts';

/** Longer than the gateway's longest drain. */
const PATIENCE_MS = 60_000;

/** Reaches whichever process holds the home, and holds it in this one when nobody does. */
export class HomeClient {
  readonly #paths: Paths;
  #holding?: Promise<{ holder: Holder; unlock: () => void }>;
  #releasing?: Promise<void>;
  #closed = false;
  #warned = false;

  constructor(paths: Paths) {
    this.#paths = paths;
  }

  /** A call that is cut off is made again only if it is `repeatable`. */
  async call<Result>(
    method: string,
    params: object,
    options: CallOptions & { repeatable?: boolean },
  ): Promise<Result> {
    let deadline = Date.now() + PATIENCE_MS;
    while (Date.now() < deadline) {
      await this.#holdIfFree();
      const response = await this.#send(method, params, options);
      if (typeof response === 'object') return response.result as Result;
      if (response === 'cut-off') {
        if (!options.repeatable)
          throw new Error('claw stopped in the middle of this, so it may be half done.');
        deadline = Date.now() + PATIENCE_MS;
      }
      // A starting gateway tries the lock more often than this, so it gets there first.
      await sleep(25 + Math.random() * 25, undefined, { signal: options.signal });
    }
    throw this.#stuck();
  }

  /** Describes the holder, or returns nothing when the home is free. It never takes the home. */
  async status(): Promise<HolderStatus | undefined> {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(10)) {
      const response = await this.#send('status', {});
      if (typeof response === 'object') return response.result as HolderStatus;
      const unlock = this.#holding ? undefined : tryHomeLock(this.#paths);
      unlock?.();
      if (unlock) return undefined;
    }
    throw this.#stuck();
  }

  /** Describes the gateway once it is ready, or returns nothing when none is running or starting. */
  async readyGateway(): Promise<HolderStatus | undefined> {
    for (; ; await sleep(10)) {
      const holder = await this.status();
      if (holder?.role !== 'gateway') return undefined;
      if (holder.ready) return holder;
    }
  }

  /** Resolves once the holder, if there is one, has drained and closed its socket. */
  async order(order: Order): Promise<void> {
    await this.#send('order', { order });
    await this.#releasing;
  }

  /** Gives up the home, if this process holds it. */
  close(): Promise<void> {
    this.#closed = true;
    return this.#release();
  }

  #send(method: string, params: object, options?: CallOptions): Promise<Response> {
    const message = { method, params, config: this.#paths.config };
    return request(socketPath(this.#paths), message, { ...options, onSilence: () => this.#warnOfSilence() });
  }

  #warnOfSilence(): void {
    if (this.#holding || this.#warned) return;
    this.#warned = true;
    console.error(
      `claw: Waiting for another claw process that holds ${this.#paths.home}. ` +
        'If you suspended one with Ctrl-Z, bring it back with `fg`.',
    );
  }

  async #holdIfFree(): Promise<void> {
    if (this.#closed) throw new Error('The command has ended.');
    const unlock = this.#holding ? undefined : tryHomeLock(this.#paths);
    if (unlock) this.#holding = this.#hold(unlock);
    await this.#holding;
  }

  async #hold(unlock: () => void): Promise<{ holder: Holder; unlock: () => void }> {
    try {
      const profile = new Profile(this.#paths);
      if (profile.unreadable) throw profile.unreadable;
      return { holder: await hold(profile, commandDuty('command'), () => void this.#release()), unlock };
    } catch (error) {
      unlock();
      throw error;
    }
  }

  #release(): Promise<void> {
    const release = async (): Promise<void> => {
      const held = await this.#holding?.catch(() => undefined);
      await held?.holder.drain();
      await held?.holder.close();
      held?.unlock();
      this.#holding = this.#releasing = undefined;
    };
    return (this.#releasing ??= release());
  }

  #stuck(): Error {
    return new Error(
      `Another claw process holds ${this.#paths.home} and does not answer. End it, then try again.`,
    );
  }
}
