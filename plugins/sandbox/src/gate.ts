import type { Actor, Policy } from '@claw/core';
import { grantCommand, messageOf } from '@claw/core/lib';
import { admit, type Destination } from '@claw/core/lib/network';

const MOST_MISSING = 5;

/** Decides where one command may connect, and remembers what came of it. */
export class Gate {
  readonly refusals = new Set<string>();
  readonly #policy: Policy;
  readonly #actor: Actor;
  readonly #isServed: (port: number) => boolean;
  /** The owner is asked about each host once for the whole command. */
  readonly #answers = new Map<string, Promise<void>>();

  constructor(policy: Policy, actor: Actor, isServed: (port: number) => boolean) {
    this.#policy = policy;
    this.#actor = actor;
    this.#isServed = isServed;
  }

  /** Returns the addresses to connect to, or throws. */
  async open(destination: Destination): Promise<string[]> {
    const { hosts, readHosts, ports } = this.#actor.rights;
    const served = ports.filter(this.#isServed).map((port) => `127.0.0.1:${port}`);
    return admit(destination, {
      hosts: [...hosts, ...readHosts, ...served],
      onMissing: (entry) => this.#answerFor(entry, destination.name),
    });
  }

  #answerFor(entry: string, name: string): Promise<void> {
    if (!this.#answers.has(entry)) {
      if (this.#answers.size === MOST_MISSING) {
        const refusal = `A command may try at most ${MOST_MISSING} hosts that are not granted. The rest were refused.`;
        this.refusals.add(refusal);
        throw new Error(refusal);
      }
      this.#answers.set(entry, this.#ask(entry, entry.startsWith(name) ? entry : `${entry} (${name})`));
    }
    return this.#answers.get(entry)!;
  }

  async #ask(entry: string, place: string): Promise<void> {
    const always = { kind: 'host', value: entry } as const;
    const waiting = `The owner has been asked about connecting to ${place}, and has not answered.`;
    this.refusals.add(waiting);
    try {
      if (!this.#actor.rights.mayAsk) {
        throw new Error(
          `You may not connect to ${place}: that is outside this conversation's rights. The owner can allow it in their own conversations with: ${grantCommand(this.#actor.turn.conversation.agent, always)}`,
        );
      }
      await this.#policy.approve(this.#actor, {
        action: `let a command connect to ${place}`,
        detail: entry,
        always,
      });
    } catch (error) {
      if (!this.#actor.signal.aborted) this.refusals.add(messageOf(error));
      throw error;
    } finally {
      this.refusals.delete(waiting);
    }
  }
}
