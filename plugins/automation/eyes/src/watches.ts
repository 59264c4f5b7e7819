import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Rights, Services } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { Journal } from './journal.ts';
import type { Place } from './place.ts';
import { lacking, rightsOf } from './rights.ts';
import type { Definition, Maker, Watch } from './types.ts';

const MAX_WATCHES = 100;

export interface Parts extends Pick<Services, 'host' | 'history' | 'inbox' | 'outbox' | 'policy'> {
  journal: Journal;
  place: Place;
}

export interface Summary {
  name: string;
  state: 'watching' | 'failing' | 'paused' | 'done';
  /** `owner`, or the agent that started it. */
  by: string;
  /** Its undelivered events. */
  waiting: number;
  problem?: string;
  definition: Definition;
}

/** The watches, as the process that holds the home manages them. */
export class Watches {
  readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** An agent finds only the watches that it started. */
  named(name: string, agent?: string): Watch {
    const watch = this.#of(agent).find(({ definition }) => definition.name === name);
    if (watch) return watch;
    throw new Error(
      `There is no watch "${name}". List them with ${agent ? 'action: list' : '`claw eyes list`'}.`,
    );
  }

  async list(agent?: string): Promise<Summary[]> {
    const { journal } = this.parts;
    for (const watch of this.#of(agent)) await this.review(watch);
    const cursors = Map.groupBy(journal.cursors(), (cursor) => cursor.watch);
    return this.#of(agent).map(({ id, definition, maker, paused }) => {
      const problem = cursors.get(id)?.find((cursor) => cursor.problem)?.problem ?? undefined;
      const looking = problem ? 'failing' : 'watching';
      const resting = paused === undefined ? 'done' : 'paused';
      return {
        name: definition.name,
        state: cursors.has(id) ? looking : resting,
        by: maker?.agent ?? 'owner',
        waiting: journal.waiting(id),
        problem: paused || problem,
        definition,
      };
    });
  }

  /** Starting the same watch again changes nothing. */
  async start(definition: Definition, maker?: Maker): Promise<void> {
    const all = this.#of();
    const twin = all.find((watch) => watch.definition.name === definition.name);
    if (twin && (twin.maker?.agent !== maker?.agent || !isDeepStrictEqual(twin.definition, definition)))
      throw new Error(`Another watch is named "${definition.name}". Remove it first, or pick another name.`);
    if (twin) return this.resume(twin, maker);
    if (all.length >= MAX_WATCHES)
      throw new Error(`There are ${MAX_WATCHES} watches already. Remove one first.`);

    const reach = { hidden: [join(this.parts.host.home, 'state')] };
    await this.#begin({ id: crypto.randomUUID().slice(0, 8), definition, maker, reach });
  }

  /** What happened during the pause is not reported. */
  async resume(watch: Watch, maker = watch.maker): Promise<void> {
    const looking = this.parts.journal.cursors().some((cursor) => cursor.watch === watch.id);
    await (looking ? this.keepDaemon() : this.#begin({ ...watch, maker, paused: undefined }));
  }

  pause(watch: Watch, why = ''): void {
    this.parts.journal.save({ ...watch, paused: why }, new Map());
  }

  /** Holds an agent's watch to the grants of this moment, and returns its rights. */
  async review(given: Watch): Promise<Rights | undefined> {
    if (!given.maker) return undefined;
    const { journal, outbox } = this.parts;
    const { rights, reach, missing } = await this.#assess(given);
    // It may have been paused or removed meanwhile.
    const watch = journal.watch(given.id);
    if (!watch) return rights;
    if (!missing && !isDeepStrictEqual(reach, watch.reach)) journal.save({ ...watch, reach });
    if (missing) journal.dropWaiting(watch.id);
    if (missing && watch.paused === undefined) {
      const why = `The agent may no longer reach ${missing}.`;
      outbox.notifyOwner(
        `eyes:${crypto.randomUUID()}`,
        `The watch "${watch.definition.name}" is paused. ${why}`,
      );
      this.pause(watch, why);
    }
    return rights;
  }

  /** Starts the daemon if there is work and none runs, and resolves once one does. */
  async keepDaemon(): Promise<void> {
    const { journal, place } = this.parts;
    const wanted = (): boolean => journal.cursors().length > 0 && !place.daemon().pid;
    if (!wanted()) return;
    let ended = false;
    const end = (): void => void (ended = true);
    place.claw('eyes', 'daemon').on('exit', end).on('error', end).unref();
    for (; wanted(); await sleep(20)) {
      if (ended) throw new Error('The daemon did not start. Run `claw eyes daemon` to see why.');
    }
  }

  /** The first look is taken here, so that every change from now on is seen, and a bad source is refused. */
  async #begin(given: Watch): Promise<void> {
    const { reach, missing } = given.maker ? await this.#assess(given) : { ...given, missing: undefined };
    if (missing) throw new Error(`A watch needs a lasting grant, and the agent has none for ${missing}.`);
    const watch = { ...given, reach };
    const { look } = await import('./look.ts');
    const states = new Map<string, unknown>();
    for (const [index, detector] of watch.definition.detectors.entries()) {
      const { state } = await look(this.parts.place, watch, detector).catch((error: unknown) => {
        throw new Error(`detectors.${index} cannot begin: ${messageOf(error)}`);
      });
      states.set(detector.id, state);
    }
    this.parts.journal.save(watch, states);
    await this.keepDaemon();
  }

  async #assess(watch: Watch): Promise<Pick<Watch, 'reach'> & { rights: Rights; missing?: string }> {
    const rights = await rightsOf(watch, this.parts);
    const missing = watch.definition.sources.map((source) => lacking(source, rights, this.parts.policy));
    return {
      rights,
      reach: { hosts: [...rights.hosts, ...rights.readHosts], hidden: rights.hidden },
      missing: missing.find(Boolean),
    };
  }

  #of(agent?: string): Watch[] {
    return this.parts.journal.watches().filter(({ maker }) => !agent || maker?.agent === agent);
  }
}
