// Every turn runs this file, so it must cost the same with ten skills as with thousands.
import { type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Rights } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import type { Ctx } from './state.ts';

/** Raise it when the caches' shape, or what the parser makes of a file, changes. */
export const CACHE_FORMAT = 3;

/** All that a turn needs to know of an agent's skills. A scan makes it, and it is stored. */
export interface Overview {
  /** The catalogue, in the order that it is shown. */
  listed: { name: string; id: string; line: string }[];
  /** How many usable skills there are besides those that are listed with a description. */
  crowdedOut: number;
  rights: Pick<Rights, 'folders' | 'readHosts' | 'hidden'>;
  /** It holds while these paths keep their stamps, and `circumstances` stays the same. */
  watched: [path: string, stamp: string][];
  /** The environment variables that some skill requires. */
  variables: string[];
  circumstances: string;
}

export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
}

/** Nothing for a path that is missing, or out of reach for any other reason. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** What an overview depends on besides files. None of it changes while the plugin runs. */
export function describeCircumstances(ctx: Ctx, agent: string, variables: string[]): string {
  const { skillCatalogueTokens, disabledSkills } = forAgent(ctx.config, agent);
  const { version, home } = ctx.use('host');
  const tools = ctx.list('tools').map(({ name }) => name);
  const given = variables.filter((name) => process.env[name]);
  const places = [home, homedir(), ctx.packageDir, process.env.PATH, ctx.list('skills')];
  return JSON.stringify([CACHE_FORMAT, version, skillCatalogueTokens, disabledSkills, tools, given, places]);
}

export class Overviews {
  readonly #ctx: Ctx;
  readonly #known = new Map<string, Overview | undefined>();

  constructor(ctx: Ctx) {
    this.#ctx = ctx;
  }

  /** The last one made, without a look at the disk. */
  last(agent: string): Overview | undefined {
    if (!this.#known.has(agent)) this.#known.set(agent, this.#stored(agent));
    return this.#known.get(agent);
  }

  /** The last one made, if nothing that it watches has changed. */
  current(agent: string): Overview | undefined {
    const overview = this.last(agent);
    const holds = overview?.watched.every(([path, stamp]) => stampOf(statOf(path)) === stamp);
    return holds ? overview : undefined;
  }

  save(agent: string, overview: Overview): void {
    const text = JSON.stringify(overview);
    if (text === JSON.stringify(this.last(agent))) return;
    this.#ctx.use('store').run('INSERT OR REPLACE INTO skills_overviews VALUES (?, ?)', agent, text);
    this.#known.set(agent, overview);
  }

  /** Has each agent's next turn scan again. Until then, a running turn keeps the rights that it had. */
  expire(): void {
    this.#ctx.use('store').run('DELETE FROM skills_overviews');
    for (const overview of this.#known.values()) overview?.watched.unshift(['', 'expired']);
  }

  #stored(agent: string): Overview | undefined {
    const sql = 'SELECT overview FROM skills_overviews WHERE agent = ?';
    const row = this.#ctx.use('store').get<{ overview: string }>(sql, agent);
    const overview: Overview | undefined = row && JSON.parse(row.overview);
    const same =
      overview?.circumstances === describeCircumstances(this.#ctx, agent, overview?.variables ?? []);
    return same ? overview : undefined;
  }
}
