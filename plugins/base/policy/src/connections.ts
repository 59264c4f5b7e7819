import { networkInterfaces } from 'node:os';
import type { Actor, Destination, Events, Http, Policy, TurnInfo } from '@claw/core';
import { grantCommand, splitHost } from '@claw/core/lib/rights';
import { admit, destinationOf, isLoopback } from '@claw/core/lib/network';

interface Visits {
  /** Each `name:port` at which the turn has opened a URL. */
  places: Set<string>;
  /** The owner is asked about each address once in a turn. */
  answers: Map<string, Promise<void>>;
}

/** Where the web tools may connect. */
export class Connections {
  readonly #policy: Policy;
  readonly #refused: (refusal: Events['refused']) => void;
  readonly #http?: Http;
  readonly #visits = new WeakMap<TurnInfo, Visits>();

  constructor(policy: Policy, refused: (refusal: Events['refused']) => void, http?: Http) {
    this.#refused = refused;
    this.#policy = policy;
    this.#http = http;
  }

  /** Only a place that the model chose is worth a question. A page could raise any number of them. */
  expect({ turn }: Actor, { name, port }: Destination): void {
    if (!this.#visits.has(turn)) this.#visits.set(turn, { places: new Set(), answers: new Map() });
    this.#visits.get(turn)!.places.add(`${name}:${port}`);
  }

  async reach(actor: Actor, destination: Destination): Promise<string[]> {
    this.#refuseGateway(destination, []);
    const addresses = await admit(destination, {
      hosts: actor.rights.hosts,
      onMissing: async (entry, internal) => {
        if (internal) {
          this.#refuseGateway(destination, [splitHost(entry).name.replaceAll(/[[\]]/g, '')]);
          await this.#allowInternal(actor, destination, entry);
        } else if (isConfined(actor)) {
          throw new Error(`You may not connect to ${entry}: this skill was not granted that host.`);
        }
      },
    });
    this.#refuseGateway(destination, addresses);
    return addresses;
  }

  #allowInternal(actor: Actor, { name, port }: Destination, entry: string): Promise<void> {
    const visits = this.#visits.get(actor.turn);
    const answer = visits?.answers.get(entry);
    if (answer) return answer;

    // Only the owner learns what a name on their network stands for.
    const isOwners = actor.turn.conversation.audience === 'private' && !isConfined(actor);
    const place = isOwners && !entry.startsWith(name) ? `${entry} (${name})` : `${name}:${port}`;
    const action = `connect to ${place}, which is on this machine or a private network`;
    const always = { kind: 'host', value: entry } as const;
    const isExpected = visits?.places.has(`${name}:${port}`);
    if (!actor.rights.mayAsk || !visits || !isExpected) {
      if (isExpected) this.#refused({ turn: actor.turn, action, grant: always });
      const hint = isOwners
        ? ` The owner can allow it with: ${grantCommand(actor.turn.conversation.agent, always)}`
        : '';
      throw new Error(`You may not ${action}.${hint}`);
    }
    visits.answers.set(entry, this.#policy.approve(actor, { action, detail: entry, always, midway: true }));
    return visits.answers.get(entry)!;
  }

  #refuseGateway({ name, port }: Destination, addresses: string[]): void {
    const [local, outside] = [this.#http?.url(), this.#http?.publicUrl()].map((url) =>
      url ? destinationOf(new URL(url)) : undefined,
    );
    if (
      (port === local?.port && addresses.some(isThisMachine)) ||
      (port === outside?.port && splitHost(name).name === outside.name)
    ) {
      throw new Error(`${name}:${port} is claw's own gateway, which no web tool may reach.`);
    }
  }
}

/** A confined skill's subagent reaches the hosts of its grant and no others. */
export function isConfined({ turn: { conversation } }: Actor): boolean {
  return conversation.kind === 'subagent' && !conversation.profile.inherited;
}

function isThisMachine(address: string): boolean {
  if (['localhost', '0.0.0.0', '::'].includes(address) || isLoopback(address)) return true;
  return Object.values(networkInterfaces()).some((each) => each?.some((own) => own.address === address));
}
