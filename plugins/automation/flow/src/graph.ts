import { exitsOf, type Flow, type Route } from './format.ts';

/** The ways through a flow, whatever its conditions turn out to be. */
export class Graph {
  readonly #start: string;
  readonly #exits: Map<string, Route[]>;

  constructor({ steps }: Flow) {
    this.#start = steps[0]!.id;
    this.#exits = new Map(steps.map((step) => [step.id, exitsOf(step)]));
  }

  /** The steps and endings that a run can come to before it has run any of `unrun`. */
  reached(unrun: string[] = []): Set<string> {
    return this.#spread([this.#start], new Set(unrun));
  }

  /** Those that can come after a step. */
  after(id: string): Set<string> {
    return this.#spread(this.#exits.get(id)!.map(({ to }) => to));
  }

  /** Cycles in which no route has a `max`. Each begins and ends with the same step. */
  *unboundedCycles(): Generator<string[]> {
    const done = new Set<string>();
    for (const id of this.#exits.keys()) yield* this.#cyclesFrom([id], done);
  }

  *#cyclesFrom(trail: string[], done: Set<string>): Generator<string[]> {
    const id = trail.at(-1)!;
    if (done.has(id)) return;
    for (const { to, max } of this.#exits.get(id) ?? []) {
      if (max) continue;
      if (trail.includes(to)) yield [...trail.slice(trail.indexOf(to)), to];
      else yield* this.#cyclesFrom([...trail, to], done);
    }
    done.add(id);
  }

  #spread(from: string[], stops?: Set<string>): Set<string> {
    const found = new Set(from);
    for (const id of found) {
      if (!stops?.has(id)) for (const { to } of this.#exits.get(id) ?? []) found.add(to);
    }
    return found;
  }
}
