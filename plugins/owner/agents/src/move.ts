// Carries out a rename. Each step does nothing if it has been done, so one that was cut off can be run again.
import { lstatSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context, Store } from '@claw/core';
import { resolveLinks } from '@claw/core/lib';
import type { AgentRename } from './contract.ts';
import type manifest from './manifest.ts';
import { planSettings } from './settings.ts';
import { type Names, readUnfinished, saveUnfinished } from './unfinished.ts';

export type Ctx = Context<typeof manifest>;

/** SQLite's extended codes for a second row with the same key. */
const DUPLICATE_KEY = new Set<unknown>([1555, 2067]);

/** Moves all that is the agent's, or nothing. Returns what the owner should know. */
export async function moveAgent(ctx: Ctx, names: Names): Promise<string[]> {
  const [host, store] = [ctx.use('host'), ctx.use('store')];
  const steps = await Promise.all(ctx.list('agentRenames').map(({ name }) => ctx.load('agentRenames', name)));

  // Nothing is awaited from here on, so no turn can begin in the middle.
  using rollback = new DisposableStack();
  const rename = new Rename(ctx, names, rollback);
  if (!readUnfinished(ctx)) rollback.defer(() => saveUnfinished(ctx, undefined));
  saveUnfinished(ctx, names);
  store.transaction(() => {
    for (const step of steps) step(rename);
    rename.moveFile(host.agentDir(names.from), host.agentDir(names.to));
    const changes = planSettings(ctx.use('config').get(), names);
    host.configure(changes);
    for (const [path, value] of changes) if (value) rename.advise(`Set ${path.join('.')} in config.yaml.`);
  });
  rollback.move();
  saveUnfinished(ctx, undefined);
  return rename.advice;
}

class Rename implements AgentRename {
  readonly from: string;
  readonly to: string;
  readonly isRemoval: boolean;
  readonly advice: string[] = [];
  readonly #store: Store;
  readonly #agentsDir: string;
  readonly #rollback: DisposableStack;

  constructor(ctx: Ctx, { from, to, isRemoval }: Names, rollback: DisposableStack) {
    this.from = from;
    this.to = to;
    this.isRemoval = isRemoval;
    this.#store = ctx.use('store');
    this.#agentsDir = dirname(ctx.use('host').agentDir(from));
    this.#rollback = rollback;
  }

  name(text: string): string {
    return `${text}/`.startsWith(`${this.from}/`) ? this.to + text.slice(this.from.length) : text;
  }

  moveNames(table: string, ...columns: string[]): void {
    for (const given of columns) {
      const [column, ...keys] = given.split('.');
      const field = `'$.${keys.join('.')}'`;
      const value = keys.length > 0 ? `(${column} ->> ${field})` : column;
      const renamed = `?2 || substr(${value}, length(?1) + 1)`;
      const updated = keys.length > 0 ? `json_set(${column}, ${field}, ${renamed})` : renamed;
      const change = `${column} = ${updated} WHERE instr(${value} || '/', ?1 || '/') = 1`;
      this.#update(table, change, this.from, this.to);
    }
  }

  movePaths(table: string, ...columns: string[]): void {
    for (const folder of new Set([this.#agentsDir, resolveLinks(this.#agentsDir)])) {
      // Without its closing quote, a path in JSON is the start of the folder itself and of all that is in it.
      const [from, to] = [this.from, this.to].map((name) =>
        this.#store.toJson(join(folder, name)).slice(0, -1),
      );
      for (const column of columns) {
        const change = `${column} = replace(${column}, ?1, ?2) WHERE instr(${column}, ?1)`;
        for (const end of ['/', '"']) this.#update(table, change, from + end, to + end);
      }
    }
  }

  moveFile(from: string, to: string): void {
    if (!lstatSync(from, { throwIfNoEntry: false })) return;
    if (lstatSync(to, { throwIfNoEntry: false })) throw this.#nameIsTaken();
    renameSync(from, to);
    this.#rollback.defer(() => renameSync(to, from));
  }

  advise(text: string): void {
    this.advice.push(text);
  }

  #update(table: string, change: string, ...values: string[]): void {
    if (!this.#store.get('SELECT 1 FROM sqlite_schema WHERE name = ?', table)) return;
    try {
      this.#store.run(`UPDATE ${table} SET ${change}`, ...values);
    } catch (error) {
      throw DUPLICATE_KEY.has((error as { errcode?: number }).errcode) ? this.#nameIsTaken() : error;
    }
  }

  #nameIsTaken(): Error {
    const { to } = this;
    const fix = this.isRemoval
      ? `Rename ${this.from}, and remove it then.`
      : `Choose another name, or put that aside with: claw agent new ${to} && claw agent remove ${to}`;
    return new Error(`claw still has the history or other data of an earlier agent named ${to}. ${fix}`);
  }
}
