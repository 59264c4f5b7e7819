import type { Log, Undo } from '../contracts/plugin.ts';
import { messageOf } from '../lib/errors.ts';

export interface Subscription {
  listener: (payload: never) => unknown;
  log: Log;
}

/** A listener that fails is logged against its own plugin, and never reaches the emitter. */
export class EventBus {
  readonly #events = new Map<string, Set<Subscription>>();

  on(event: string, subscription: Subscription): Undo {
    const subscriptions = this.#events.get(event) ?? new Set();
    this.#events.set(event, subscriptions.add(subscription));
    return () => void subscriptions.delete(subscription);
  }

  /** Tells the event's subscriptions, and the `others` besides. */
  async emit(event: string, payload: unknown, others: Subscription[]): Promise<void> {
    const notify = async ({ listener, log }: Subscription): Promise<void> => {
      try {
        await listener(payload as never);
      } catch (error) {
        log.error(`A listener for "${event}" failed: ${messageOf(error)}`);
      }
    };
    await Promise.all([...others, ...(this.#events.get(event) ?? [])].map(notify));
  }
}
