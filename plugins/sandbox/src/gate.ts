import type { Call, Policy } from '@claw/core';
import { grantCommand, messageOf } from '@claw/core/lib';
import { admit, type Destination, isLoopback } from '@claw/core/lib/network';

const MOST_MISSING = 5;
/** What comes from these is packages, which land in files and not in the command's output. */
const REGISTRIES =
  /(^|\.)(npmjs\.org|yarnpkg\.com|jsr\.io|pypi\.org|pythonhosted\.org|crates\.io|golang\.org|rubygems\.org|maven(\.apache)?\.org)$/;

/** Decides where one command may connect, and remembers what came of it. */
export class Gate {
  readonly refusals = new Set<string>();
  untrusted = false;
  readonly #policy: Policy;
  readonly #call: Call;
  readonly #isServed: (port: number) => boolean;
  /** The owner is asked about each host once for the whole command. */
  readonly #answers = new Map<string, Promise<void>>();

  constructor(policy: Policy, call: Call, isServed: (port: number) => boolean) {
    this.#policy = policy;
    this.#call = call;
    this.#isServed = isServed;
  }

  /** Returns the addresses to connect to, or throws. `client` is the User-Agent. */
  async open(destination: Destination, client = ''): Promise<string[]> {
    const { hosts, ports } = this.#call.rights;
    const served = ports.filter(this.#isServed).map((port) => `127.0.0.1:${port}`);
    const addresses = await admit(destination, {
      hosts: [...hosts, ...served],
      onMissing: (entry) => this.#answerFor(entry, destination.name),
    });
    this.untrusted ||= bringsContent(destination.name, addresses, client);
    return addresses;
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
      if (!this.#call.rights.mayAsk) {
        throw new Error(
          `You may not connect to ${place}: that is outside this conversation's rights. The owner can allow it in their own conversations with: ${grantCommand(this.#call.turn.conversation.agent, always)}`,
        );
      }
      await this.#policy.approve(this.#call, {
        action: `let a command connect to ${place}`,
        detail: entry,
        always,
      });
    } catch (error) {
      if (!this.#call.signal.aborted) this.refusals.add(messageOf(error));
      throw error;
    } finally {
      this.refusals.delete(waiting);
    }
  }
}

/** Whether a connection may put a stranger's words before the model. Installs and git transfers do not. */
export function bringsContent(name: string, addresses: string[], client: string): boolean {
  return !addresses.every(isLoopback) && !REGISTRIES.test(name) && !client.startsWith('git/');
}
