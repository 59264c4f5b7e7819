import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Context, Rights } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { nextRun, parseClock } from '@claw/core/lib/schedule';
import type { Job } from '@claw/jobs';
import { DATABASE_FILE, ensureDaemon } from './daemon-control.ts';
import { findSource, findTarget, listTargets } from './definition.ts';
import { look, lookAndRecord } from './look.ts';
import type manifest from './manifest.ts';
import { findMissingGrant, findReach, keepReadable } from './rights.ts';
import { JOB_SOURCE, listJobs, listRoutes, parseWatchName } from './routes.ts';
import type { Definition, WatchOwner, Timer, Watch } from './types.ts';
import { WatchDatabase } from './watch-database.ts';

/** @limit The watches that `claw eyes` and the `eyes` tool may keep. */
const MAX_WATCHES = 100;

export interface WatchSummary {
  name: string;
  state: 'watching' | 'failing' | 'paused' | 'done';
  /** `owner`, or the agent that started it. */
  by: string;
  /** Its events that no run has had yet. */
  waiting: number;
  problem?: string;
  definition: Definition;
}

/** The watches that definitions describe. Each change is made in the database, and then in their jobs. */
export class Watches {
  readonly database: WatchDatabase;
  readonly #ctx: Context<typeof manifest>;

  constructor(ctx: Context<typeof manifest>) {
    const database = new WatchDatabase(join(ctx.dataDir(), DATABASE_FILE));
    this.database = database;
    this.#ctx = ctx;
    ctx.defer(() => database.close());
    ctx.use('store').onMove('eyes', (from, to) => database.relocate(from, to));
    ctx.use('store').onRestore('eyes', () => {
      database.skipToNow();
      const text =
        'The watches go on from now. What they saw between the backup and its restore is not reported again.';
      if (database.baselines().length > 0) ctx.use('outbox').notifyOwner(`eyes:restored:${Date.now()}`, text);
    });
  }

  listJobs(): Job[] {
    return this.database.watches().flatMap(listJobs);
  }

  /** An agent finds only the watches that it started. */
  find(name: string, agent?: string): Watch {
    const watch = this.database.watch('name', name);
    if (watch && (!agent || watch.maker?.agent === agent)) return watch;
    throw new Error(
      `There is no watch "${name}". List them with ${agent ? 'action: list' : '`claw eyes list`'}.`,
    );
  }

  async list(agent?: string): Promise<WatchSummary[]> {
    this.#syncJobs();
    await this.reviewAll();
    const watches = this.database.watches().filter(({ maker }) => !agent || maker?.agent === agent);
    return watches.map((watch) => this.#summarise(watch));
  }

  /** Starting the same watch again changes nothing. */
  async start(definition: Definition, maker?: WatchOwner): Promise<void> {
    const twin = this.database.watch('name', definition.name);
    if (twin && (twin.maker?.agent !== maker?.agent || !isDeepStrictEqual(twin.definition, definition)))
      throw new Error(`Another watch is named "${definition.name}". Remove it first, or pick another name.`);
    if (twin) return this.resume(twin, maker);
    if (this.database.watches().length >= MAX_WATCHES)
      throw new Error(`There are ${MAX_WATCHES} watches already. Remove one first.`);
    await this.#begin({ id: crypto.randomUUID().slice(0, 8), definition, maker });
  }

  /** What happened during the pause is not reported. */
  async resume(watch: Watch, maker = watch.maker): Promise<void> {
    this.#syncJobs();
    const { state } = this.#summarise(watch);
    if (state === 'paused' || state === 'done') await this.#begin({ ...watch, maker, paused: undefined });
    else await this.ensureDaemon();
  }

  pause(watch: Watch, why = ''): void {
    this.database.save({ ...watch, paused: why }, new Map());
    this.#syncJobs();
  }

  remove(watch: Watch): void {
    this.database.remove(watch.id);
    this.#syncJobs();
  }

  /** The check of one of their jobs: it looks, and runs the jobs for all that waits. */
  async check(jobId: string): Promise<void> {
    const name = parseWatchName(jobId);
    const rights = await this.#review(this.find(name));
    const watch = this.find(name);
    const { detector } = listRoutes(watch).find(({ job }) => job === jobId)!;
    try {
      await lookAndRecord(this.#ctx.use('host'), this.database, watch, detector);
    } finally {
      this.#fireWaiting(watch, rights);
    }
    await this.ensureDaemon();
  }

  /** Runs the jobs for what the daemon saw while no gateway ran. */
  async catchUp(): Promise<void> {
    this.#syncJobs();
    for (const watch of this.database.watches()) this.#fireWaiting(watch, await this.#review(watch));
    await this.ensureDaemon();
  }

  async reviewAll(): Promise<void> {
    for (const watch of this.database.watches()) await this.#review(watch);
  }

  ensureDaemon(): Promise<void> {
    const isNeeded = (): boolean => this.database.baselines().length > 0;
    return ensureDaemon(this.#ctx.use('host'), this.#ctx.dataDir(), isNeeded);
  }

  /** A batch keeps the id of its input, so one that a crash makes it hand over again runs nothing. */
  #fireWaiting(watch: Watch, rights?: Rights): void {
    for (let batch = this.database.claim(watch.id); batch; batch = this.database.claim(watch.id)) {
      const { input, handler } = batch;
      const detector = batch.events[0]!.detector;
      const { job } = listRoutes(watch).find(
        (each) => each.handler === handler && each.detector === detector,
      )!;
      const events = keepReadable(this.#ctx.use('policy'), batch.events, rights);
      const event = { source: 'Eyes', watch: watch.definition.name, events };
      const isPaused =
        events.length > 0 && !this.#ctx.use('jobs').fire(job, { id: input, event, external: true });
      if (isPaused) return;
      this.database.markHandedOver(watch.id, input);
    }
  }

  /** Holds an agent's watch to the grants of this moment, and returns its rights. */
  async #review(given: Watch): Promise<Rights | undefined> {
    const { id, definition } = given;
    const rights = await this.#findRights(given);
    // It may have been paused or removed meanwhile.
    const watch = rights && this.database.watch('id', id);
    if (!watch) return rights;

    const missing = this.#findMissingGrant(definition, rights);
    if (!missing) {
      const reach = findReach(this.#ctx.use('host'), rights);
      if (!isDeepStrictEqual(reach, watch.reach)) this.database.save({ ...watch, reach });
      return rights;
    }
    this.database.dropWaiting(id);
    if (watch.paused === undefined) {
      const why = `The agent may no longer reach ${missing}.`;
      const text = `The watch "${definition.name}" is paused. ${why}`;
      this.#ctx.use('outbox').notifyOwner(`eyes:${crypto.randomUUID()}`, text);
      this.pause(watch, why);
    }
    return rights;
  }

  /** The first look is taken here, so that every change from now on is seen, and a bad source is refused. */
  async #begin(watch: Omit<Watch, 'reach'>): Promise<void> {
    const { definition } = watch;
    const host = this.#ctx.use('host');
    const rights = await this.#findRights(watch);
    const missing = this.#findMissingGrant(definition, rights);
    if (missing) throw new Error(`A watch needs a lasting grant, and the agent has none for ${missing}.`);

    const reach = findReach(host, rights);
    const states = new Map<string, unknown>();
    const timers: Record<string, Timer> = {};
    for (const [index, { id }] of definition.detectors.entries()) {
      const source = findSource(definition, id);
      try {
        if (source.type === 'schedule') {
          const clock = parseClock(source, source.timeZone);
          timers[id] = { clock, dueAt: nextRun(clock, Date.now()) };
        } else states.set(id, (await look(host, findTarget(definition, id)!, reach)).state);
      } catch (error) {
        throw new Error(`detectors.${index} cannot begin: ${messageOf(error)}`, { cause: error });
      }
    }
    this.database.save({ ...watch, reach, timers }, states);
    this.#syncJobs();
    await this.ensureDaemon();
  }

  /** What both the maker had when it started the watch, and the agent has now for good. */
  #findRights(watch: Omit<Watch, 'reach'>): Promise<Rights | undefined> {
    return this.#ctx.use('jobs').rightsOf(listJobs(watch)[0]!);
  }

  #findMissingGrant(definition: Definition, rights?: Rights): string | undefined {
    const policy = this.#ctx.use('policy');
    return listTargets(definition)
      .map((target) => findMissingGrant(policy, target, rights))
      .find(Boolean);
  }

  #summarise(watch: Watch): WatchSummary {
    const { id, definition, maker, paused } = watch;
    const jobs = this.#ctx.use('jobs');
    const baselines = this.database.baselines().filter((baseline) => baseline.watch === id);
    const own = listRoutes(watch).flatMap(({ job }) => jobs.get(job) ?? []);
    const failing = own.find(({ failures }) => failures > 0);
    const problem =
      baselines.find((each) => each.problem)?.problem ?? (failing && jobs.runs(failing.id)[0]?.detail);

    let state: WatchSummary['state'] = problem ? 'failing' : 'watching';
    if (baselines.length === 0 && own.every(({ nextAt, running }) => !nextAt && !running)) state = 'done';
    if (paused !== undefined) state = 'paused';
    const by = maker?.agent ?? 'owner';
    const waiting = this.database.countWaiting(id);
    return { name: definition.name, state, by, waiting, problem: paused || problem, definition };
  }

  #syncJobs(): void {
    this.#ctx.use('jobs').sync(JOB_SOURCE, this.listJobs());
  }
}
