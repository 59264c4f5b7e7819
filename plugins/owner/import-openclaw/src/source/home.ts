import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { expandHome, isInside } from '@claw/core/lib';
import { type AgentConfig, type Config, readConfig } from './config.ts';
import { Database } from './database.ts';
import { isFolder, namesIn } from './files.ts';
import { Vault } from './vault.ts';

/** OpenClaw has had three names. */
const NAMES = ['openclaw', 'moltbot', 'clawdbot'];

export interface Agent {
  /** What OpenClaw calls it. */
  id: string;
  /** What claw calls it. */
  name: string;
  config: AgentConfig;
  workspace: string;
  /** Holds its keys and its database. */
  dir: string;
  database: Database;
}

/** OpenClaw's home. Nothing here writes to it. */
export class Source implements Disposable {
  readonly dir: string;
  readonly configFile: string;
  readonly config: Config;
  /** A private folder of claw's, which is removed afterwards. */
  readonly scratch: string;
  readonly state: Database;
  readonly vault: Vault;
  /** The default one is first. */
  readonly agents: Agent[];

  constructor({ dir, configFile }: Place, cache: string) {
    this.dir = dir;
    this.configFile = configFile;
    this.config = readConfig(configFile);
    mkdirSync(cache, { recursive: true, mode: 0o700 });
    this.scratch = mkdtempSync(`${cache}/`);
    this.state = new Database(join(dir, 'state/openclaw.sqlite'), this.scratch);
    this.vault = new Vault(this);
    this.agents = this.#agents();
  }

  /** A path from the config. In a home that was copied here, paths into the original lead into the copy. */
  path(given: string): string {
    const path = resolve(this.dir, expandHome(this.vault.expand(given)));
    const [, inner] = new RegExp(`/\\.(?:${NAMES.join('|')})/(.+)`).exec(path) ?? [];
    return inner && !isInside(this.dir, path) && existsSync(join(this.dir, inner))
      ? join(this.dir, inner)
      : path;
  }

  /** The default agent, where none is named. */
  agent(id = this.agents[0]!.id): Agent | undefined {
    return this.agents.find((agent) => agent.id === id.toLowerCase());
  }

  [Symbol.dispose](): void {
    for (const database of [this.state, ...this.agents.map((agent) => agent.database)]) database.close();
    rmSync(this.scratch, { recursive: true, force: true });
  }

  #agents(): Agent[] {
    const { defaults = {}, entries = {}, list = [] } = this.config.agents ?? {};
    const all = [...list, ...Object.entries(entries).map(([id, config]) => ({ ...config, id }))];
    const first =
      all.find((each) => each.default) ??
      all.find(({ id }) => id === defaults.systemAgent?.agentId) ??
      all[0] ??
      {};
    const configs = [...new Set([first, ...all])];
    const ids = configs.map(({ id = 'main' }) =>
      id
        .trim()
        .toLowerCase()
        .replaceAll(/[^\w-]+/g, '-'),
    );

    return configs.map((config, index) => {
      const id = ids[index]!;
      const usual =
        index === 0
          ? [defaults.workspace ?? 'workspace']
          : [`workspace-${id}`, `${defaults.workspace}/${id}`];
      const places = (config.workspace ? [config.workspace] : usual).map((place) => this.path(place));
      const dir = this.path(config.agentDir ?? `agents/${id}/agent`);
      return {
        id,
        name: index === 0 && !ids.includes('main') ? 'main' : id.replace(/^[_-]+/, '').slice(0, 40),
        config,
        workspace: places.find(isFolder) ?? places[0]!,
        dir,
        database: new Database(join(dir, 'openclaw-agent.sqlite'), this.scratch),
      };
    });
  }
}

export interface Place {
  dir: string;
  configFile: string;
}

/** Finds OpenClaw's home where OpenClaw would, unless a folder is `given`. */
export function locate(given?: string): Place {
  const { OPENCLAW_STATE_DIR, OPENCLAW_CONFIG_PATH, OPENCLAW_HOME = homedir() } = process.env;
  const named = given ?? OPENCLAW_STATE_DIR;
  const dirs = (named ? [named] : NAMES.map((name) => join(OPENCLAW_HOME, `.${name}`))).map(expandHome);
  for (const dir of dirs.filter(isFolder).map((each) => realpathSync(each))) {
    const file = NAMES.map((name) => `${name}.json`).find((name) => namesIn(dir).includes(name));
    const configFile = (!given && OPENCLAW_CONFIG_PATH) || (file && join(dir, file));
    if (configFile) return { dir, configFile: resolve(expandHome(configFile)) };
  }
  throw new Error(
    `There is no openclaw.json in ${dirs[0]}. Name the folder that holds it: \`claw import openclaw DIR\`.`,
  );
}
