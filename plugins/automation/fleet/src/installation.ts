import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readText, replaceFile, resolveLinks, unlessMissing } from '@claw/core/lib';
import { tryLock } from '@claw/core/lib/system';
import type { Ctx } from './context.ts';

const FORMAT = 1;
const AGENT_MANIFEST = /^agents\/(?!shared\/)[^/]+\/manifest\.json$/;
/** @limit The releases, and the backups, that are kept of each deployed agent. */
const MAX_KEPT = 10;

/** A script of the agent's. It has no absolute path, so it outlasts a move of the home. */
export interface ScriptCommand {
  /** With its own options. Without one, the script runs by its `#!` line. */
  interpreter: string[];
  path: string;
  args: string[];
  timeoutSeconds: number;
  secrets: string[];
}

/** One enabled entry of a manifest's `crons`. It has a `command` or a `message`, never both. */
export interface DeployedJob {
  name: string;
  cron: string;
  timeZone: string;
  command?: ScriptCommand;
  /** The text of an agent turn. */
  message?: string;
  /** The key under `channels` of the bot that should deliver for it. The owner may not have paired there. */
  channel?: string;
  /** What it has to say is sent nowhere. */
  silent?: boolean;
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
  jobs: DeployedJob[];
  probe?: ScriptCommand;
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
export interface DeployJournal {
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
export class Installation {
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

  journal(): DeployJournal | undefined {
    return this.#read('journal.json');
  }

  saveRecord(record: DeployRecord | undefined): void {
    this.#write('record.json', record);
  }

  saveJournal(journal: DeployJournal | undefined): void {
    this.#write('journal.json', journal);
  }

  /** The deployed copy of the agent's source folder. It keeps the name that the agent had when it was deployed. */
  codeDir({ release, deployment }: Pick<DeployRecord, 'release' | 'deployment'>): string {
    const [manifest] = deployment.code.find(([path]) => AGENT_MANIFEST.test(path))!;
    return join(this.releases, release, dirname(manifest));
  }

  /** Drops the oldest releases and backups, and what a killed process was writing. */
  prune(): void {
    const { release, stamp } = this.record() ?? {};
    const oldest = (folder: string, spared?: string): string[] =>
      entriesOf(folder)
        .filter((path) => !spared || !path.endsWith(spared))
        .slice(0, 1 - MAX_KEPT);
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
export function codeFolderFor(id: string): string {
  return `agents/${id}`;
}

export function listInstallations(ctx: Ctx): Installation[] {
  return entriesOf(join(ctx.dataDir(), 'agents')).map((path) => new Installation(ctx, basename(path)));
}

/** Runs `work` as the only process that changes the fleet. */
export async function withDeployLock<Result>(ctx: Ctx, work: () => Promise<Result>): Promise<Result> {
  const unlock = tryDeployLock(ctx);
  return work().finally(unlock);
}

/** Returns what releases the lock, or throws if another process has it. */
export function tryDeployLock(ctx: Ctx): () => void {
  const unlock = tryLock(join(ctx.dataDir(), 'deploy.lock'));
  if (!unlock) throw new Error('Another deploy is running. Try again when it has ended.');
  return unlock;
}

/** Less what a file manager leaves. */
function entriesOf(folder: string): string[] {
  const names = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => !name.startsWith('.'));
  return names.toSorted().map((name) => join(folder, name));
}
