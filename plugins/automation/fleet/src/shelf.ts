import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { FleetJob } from './contract.ts';
import type { Context } from '@claw/core';
import { readText, replaceFile, resolveLinks, unlessMissing } from '@claw/core/lib';
import { tryLock } from '@claw/core/lib/system';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;

const FORMAT = 1;
/** So many releases and backups stay. */
const KEPT = 10;

/** A script of the agent's. It has no absolute path, so it outlasts a move of the home. */
export interface Command {
  /** With its own options. Without one, the script runs by its `#!` line. */
  interpreter: string[];
  path: string;
  args: string[];
  timeoutSeconds: number;
  secrets: string[];
}

export interface Job extends Omit<FleetJob, 'script'> {
  command?: Command;
}

export interface Bot {
  channel: string;
  tokenEnv: string;
}

/** Paths, each with the SHA-256 of its content. */
export type Hashes = [path: string, hash: string][];

/** What a deploy puts in place. */
export interface Deployment {
  displayName: string;
  description?: string;
  source: string;
  workspace: string;
  bot?: Bot;
  jobs: Job[];
  probe?: Command;
  immutable: string[];
  /** The files in the workspace that deploys keep up to date. */
  files: Hashes;
  /** The files of the release. */
  code: Hashes;
}

/** Writing this is what makes a deploy count. */
export interface DeployRecord {
  /** When it was deployed, which also names its backup. */
  stamp: string;
  release: string;
  commit?: string;
  deployment: Deployment;
}

/** Exists while a deploy is under way, and says how to undo it. */
export interface Journal {
  stamp: string;
  workspace: string;
  /** Each file that it changes, with the hash that it gets, unless it is removed. */
  files: { path: string; hash?: string }[];
  /** The folders that it makes, outermost first. */
  folders: string[];
  /** It makes the link from claw's home to the workspace. */
  links: boolean;
  /** What the deploy before it had. */
  former?: Pick<Deployment, 'bot' | 'jobs'>;
}

/** All that is kept of one deployed agent. No agent can write here. */
export class Shelf {
  readonly id: string;
  readonly dir: string;
  readonly releases: string;
  readonly backups: string;
  readonly #agentDir: string;

  constructor(ctx: Ctx, id: string) {
    this.id = id;
    this.dir = join(ctx.dataDir(), 'agents', id);
    this.releases = join(this.dir, 'releases');
    this.backups = join(this.dir, 'backups');
    this.#agentDir = ctx.use('host').agentDir(id);
  }

  /** Where it is now, which after a restore is not where it was deployed. */
  workspace(): string {
    return resolveLinks(this.#agentDir);
  }

  record(): DeployRecord | undefined {
    return this.#read('record.json');
  }

  journal(): Journal | undefined {
    return this.#read('journal.json');
  }

  saveRecord(record: DeployRecord | undefined): void {
    this.#write('record.json', record);
  }

  saveJournal(journal: Journal | undefined): void {
    this.#write('journal.json', journal);
  }

  /** The deployed copy of the agent's source folder. */
  codeDir(release: string): string {
    return join(this.releases, release, ownCode(this.id));
  }

  /** Drops the oldest releases and backups, and what a killed process was writing. */
  prune(): void {
    const { release, stamp } = this.record() ?? {};
    const oldest = (folder: string, spared?: string): string[] =>
      entriesOf(folder)
        .filter((path) => !spared || !path.endsWith(spared))
        .slice(0, 1 - KEPT);
    const unfinished = entriesOf(this.dir).filter((path) => path.endsWith('.tmp'));
    for (const path of [...oldest(this.releases, release), ...oldest(this.backups, stamp), ...unfinished])
      rmSync(path, { recursive: true, force: true });
  }

  #read<Value>(name: string): Value | undefined {
    const path = join(this.dir, name);
    const text = readText(path);
    if (text === undefined) return undefined;
    const { version, ...value } = JSON.parse(text);
    if (version !== FORMAT) throw new Error(`${path} was written by a newer claw. Update this one.`);
    return value;
  }

  #write(name: string, value: object | undefined): void {
    if (!value) return rmSync(join(this.dir, name), { force: true });
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    replaceFile(join(this.dir, name), JSON.stringify({ version: FORMAT, ...value }));
  }
}

/** A release is laid out as a fleet's repository is, so that imports work in both. */
export function ownCode(id: string): string {
  return `agents/${id}`;
}

export function shelves(ctx: Ctx): Shelf[] {
  return entriesOf(join(ctx.dataDir(), 'agents')).map((path) => new Shelf(ctx, basename(path)));
}

/** Runs `work` as the only process that changes the fleet. */
export async function alone<Result>(ctx: Ctx, work: () => Promise<Result>): Promise<Result> {
  const unlock = tryLock(join(ctx.dataDir(), 'deploy.lock'));
  if (!unlock) throw new Error('Another deploy is running. Try again when it has ended.');
  return work().finally(unlock);
}

/** Less what a file manager leaves. */
function entriesOf(folder: string): string[] {
  const names = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => !name.startsWith('.'));
  return names.toSorted().map((name) => join(folder, name));
}
