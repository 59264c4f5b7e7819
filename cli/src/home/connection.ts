import { setTimeout as sleep } from 'node:timers/promises';
import { commandRole } from '../boot.ts';
import type { Paths } from '../paths.ts';
import { Profile } from '../profile.ts';
import { describeSilence, findLockHolder, type LockHolder } from './lock-holder.ts';
import { type HomeServer, type HomeStatus, type Order, startHomeServer } from './home-server.ts';
import { type HomeLock, tryHomeLock, whyReadOnly } from './lock.ts';
import type { RemoteCall, RemoteResult } from './remote-call.ts';
import { request, type RequestOptions, type Response, socketPath } from './socket.ts';

/** Longer than the gateway's longest drain. */
const MAX_WAIT_MS = 60_000;
/** @limit How long a command that has not begun waits for a gateway that does not answer. */
const MAX_SILENCE_MS = 15_000;
/** After this much of it, the user is told what the command waits for. */
export const SHORT_SILENCE_MS = 5000;

type SendOptions = Omit<RequestOptions, 'silence'>;

/** Another process holds the home and does not answer. */
export class NoAnswer extends Error {
  readonly holder?: LockHolder;

  constructor(message: string, holder: LockHolder | undefined) {
    super(message);
    this.holder = holder;
  }
}

/** Reaches whichever process holds the home, and holds it in this one when nobody does. */
export class HomeConnection {
  readonly #paths: Paths;
  #holding?: Promise<{ server: HomeServer; unlock: () => void }>;
  #releasing?: Promise<void>;
  #closed = false;
  #warned = false;

  constructor(paths: Paths) {
    this.#paths = paths;
  }

  /** A call that is cut off is made again only if it is `repeatable`. */
  async call<Value>(
    call: RemoteCall,
    options: SendOptions & { repeatable?: boolean },
  ): Promise<RemoteResult<Value>> {
    let deadline = performance.now() + MAX_WAIT_MS;
    while (performance.now() < deadline) {
      await this.#holdIfFree();
      const response = await this.#send('call', { ...call, config: this.#paths.config }, options);
      if (typeof response === 'object') return response.result as RemoteResult<Value>;
      if (response === 'cut-off') {
        if (!options.repeatable)
          throw new Error('claw stopped in the middle of this, so it may be half done.');
        deadline = performance.now() + MAX_WAIT_MS;
      }
      // A starting gateway tries the lock more often than this, so it gets there first.
      await sleep(25 + Math.random() * 25, undefined, { signal: options.signal });
    }
    throw await this.#noAnswer();
  }

  /**
   * Describes the holder, or returns nothing when the home is free. It never takes the home, and throws `NoAnswer`
   * when the holder is silent for `silenceMs`.
   */
  async status(silenceMs = MAX_SILENCE_MS): Promise<HomeStatus | undefined> {
    for (const deadline = performance.now() + MAX_WAIT_MS; performance.now() < deadline; await sleep(10)) {
      const response = await this.#briefly('status', silenceMs);
      if (typeof response === 'object') return response.result as HomeStatus;
      if (response === 'silent') break;
      if (whyReadOnly(this.#paths)) return undefined;
      const unlock = this.#holding ? undefined : tryHomeLock(this.#paths);
      unlock?.();
      if (unlock) return undefined;
    }
    throw await this.#noAnswer();
  }

  /** Describes the gateway once it is ready, or returns nothing when none is running or starting. */
  async readyGateway(): Promise<HomeStatus | undefined> {
    for (; ; await sleep(10)) {
      const holder = await this.status();
      if (holder?.role !== 'gateway') return undefined;
      if (holder.ready) return holder;
    }
  }

  /** Makes a call if some process holds the home and answers soon. It never takes the home. */
  async callIfHeld(call: RemoteCall): Promise<void> {
    await this.#briefly('call', SHORT_SILENCE_MS, { ...call, config: this.#paths.config });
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

  /** Work may take any time, so while the holder says nothing of it, it is asked whether it is still alive. */
  async #send(method: string, params: object, options?: SendOptions): Promise<Response> {
    let silentMs = 0;
    const isWorthWaiting = async (hasBegun: boolean): Promise<boolean> => {
      if (this.#holding) return true;
      const isAlive = hasBegun && (await this.#briefly('status', SHORT_SILENCE_MS)) !== 'silent';
      silentMs = isAlive ? 0 : silentMs + SHORT_SILENCE_MS * (hasBegun ? 2 : 1);
      if (!isAlive) await this.#warnOfSilence();
      return silentMs < (hasBegun ? MAX_WAIT_MS : MAX_SILENCE_MS);
    };
    const silence = { ms: SHORT_SILENCE_MS, isWorthWaiting };
    const response = await request(socketPath(this.#paths), method, params, { ...options, silence });
    if (response === 'silent') throw await this.#noAnswer();
    return response;
  }

  #briefly(method: string, ms: number, params = {}): Promise<Response> {
    const silence = { ms, isWorthWaiting: async () => !!this.#holding };
    return request(socketPath(this.#paths), method, params, { silence });
  }

  async #warnOfSilence(): Promise<void> {
    if (this.#warned) return;
    this.#warned = true;
    console.error(`claw: Waiting. ${(await this.#noAnswer()).message}`);
  }

  async #holdIfFree(): Promise<void> {
    if (this.#closed) throw new Error('The command has ended.');
    const unlock = this.#holding ? undefined : tryHomeLock(this.#paths);
    if (unlock) this.#holding = this.#hold(unlock);
    await this.#holding;
  }

  async #hold(unlock: HomeLock): Promise<{ server: HomeServer; unlock: () => void }> {
    try {
      const profile = new Profile(this.#paths);
      if (profile.unreadable) throw profile.unreadable;
      const server = await startHomeServer(
        profile,
        commandRole('command'),
        unlock,
        () => void this.#release(),
      );
      return { server, unlock };
    } catch (error) {
      unlock();
      throw error;
    }
  }

  #release(): Promise<void> {
    const release = async (): Promise<void> => {
      const held = await this.#holding?.catch(() => undefined);
      await held?.server.drain();
      await held?.server.close();
      held?.unlock();
      this.#holding = this.#releasing = undefined;
    };
    return (this.#releasing ??= release());
  }

  async #noAnswer(): Promise<NoAnswer> {
    const holder = await findLockHolder(this.#paths);
    return new NoAnswer(describeSilence(this.#paths, holder), holder);
  }
}
