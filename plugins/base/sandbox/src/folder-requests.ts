import { mkdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import type { Actor, Events, Folder, Grant, Policy, Rights, TurnInfo } from '@claw/core';
import { isInside, messageOf } from '@claw/core/lib';
import { type PathNeed, guessPathNeeds } from './path-needs.ts';
import { isSystemPath, type OwnerPrograms, tryRealPath } from './programs.ts';
import { isToolFolder } from './scratch.ts';

/** @limit The folders that one command may ask for. */
const MAX_QUESTIONS = 4;
/** A command has its own of each, so the owner is never asked for them. */
const REPLACED = ['/dev', '/proc', '/sys', '/run', '/tmp'];
const HOW_TO_ASK = 'To ask the owner for a real folder, name it in full or give it as `cwd`';
const CANNOT_ASK = 'The owner cannot be asked from here';
const MISSING = /No such file|ENOENT/;
const READ_ONLY = /Read-only file system|EROFS/;

export interface FolderRequest {
  command: string;
  /** Real, unless it is in the stand-in for /tmp. */
  cwd: string;
  /** `cwd` is one of the owner's folders, and the command cannot start without it. */
  needsCwd: boolean;
  write?: boolean;
}

export interface FolderDecision {
  /** With the folders that the owner has allowed for this task. */
  actor: Actor;
  /** It names a place in the home folder that it does not have, so the stand-in must take nothing new. */
  closesHome: boolean;
  /** What the model should hear, given the command's output. */
  notes(this: void, output: string): string[];
}

interface WantedFolder extends Folder {
  missing: boolean;
}

/** Asks the owner for the folders that a command needs beyond its rights. */
export class FolderRequests {
  readonly #policy: Policy;
  readonly #installDir: string;
  readonly #refused: (refusal: Events['refused']) => void;
  readonly #allowed = new WeakMap<TurnInfo, Folder[]>();

  constructor(policy: Policy, installDir: string, refused: (refusal: Events['refused']) => void) {
    this.#refused = refused;
    this.#policy = policy;
    this.#installDir = installDir;
  }

  /** Throws if `cwd` is refused. Without another folder the command still runs, and hears why it is missing. */
  async admit(actor: Actor, request: FolderRequest, programs: OwnerPrograms): Promise<FolderDecision> {
    const { command, cwd } = request;
    const { mayAsk } = actor.rights;
    const needs = guessPathNeeds(command, cwd, request.write);
    let installed: string[] | undefined;
    const isInstalled = (path: string): boolean =>
      (installed ??= programs.installations()).some((place) => isInside(place, path));
    const beyond = needs.filter((need) => !this.#has(actor, need.path, isChange(need)));
    const grantable = beyond.filter(({ path }) =>
      request.needsCwd && isInside(cwd, path) ? true : mayBeAskedFor(path) && !isInstalled(path),
    );
    const wantedFolders = grantable
      .flatMap((need) => this.#toWantedFolder(actor, need, request) ?? [])
      .toSorted((a, b) => Number(b.write) - Number(a.write) || a.path.length - b.path.length);

    const notes = new Set<string>();
    const refused: string[] = [];
    let asked = 0;
    for (const wanted of wantedFolders) {
      const essential = request.needsCwd && wanted.path === cwd && !this.#has(actor, cwd, false);
      if (this.#has(actor, wanted.path, wanted.write) || !(essential || mayAsk)) continue;
      if (!essential && (refused.some((path) => isInside(path, wanted.path)) || asked++ >= MAX_QUESTIONS))
        continue;
      await this.#ask(actor, wanted, command).catch((error: unknown) => {
        if (essential || actor.signal.aborted) throw error;
        refused.push(wanted.path);
        notes.add(messageOf(error));
      });
    }

    const lacking = beyond.filter((need) => !this.#has(actor, need.path, isChange(need)));
    const strays = lacking.flatMap((need) =>
      isStray(need, (path) => this.#has(actor, path, true)) ? topNameInHome(need.path)! : [],
    );
    for (const name of new Set(strays.slice(0, 3))) notes.add(describeStrayWrite(name, mayAsk));
    return {
      actor: { ...actor, rights: this.#rightsOf(actor) },
      closesHome: strays.length > 0,
      notes: (output) => {
        if (!mayAsk) this.#reportRefused(actor, output, wantedFolders);
        if (notes.size > 0) return [...notes];
        if (mayAsk) return explainMissingFolders(command, output, lacking);
        return explainUngranted(
          output,
          grantable.filter(({ path }) => !isSystemPath(path) && !this.#has(actor, path, false)),
        );
      },
    };
  }

  /** What a command line needs is a guess, so a folder counts as refused only once the command has failed on it. */
  #reportRefused({ turn }: Actor, output: string, wantedFolders: WantedFolder[]): void {
    if (!MISSING.test(output) && !READ_ONLY.test(output)) return;
    for (const { path, write } of wantedFolders.filter((wanted) => output.includes(wanted.path)))
      this.#refused({
        turn,
        action: `${write ? 'change' : 'read'} ${path}`,
        grant: grantOf({ path, write }),
      });
  }

  #toWantedFolder(actor: Actor, need: PathNeed, { cwd, needsCwd }: FolderRequest): WantedFolder | undefined {
    const { rights } = actor;
    const existing = nearestExisting(need.path);
    const real = tryRealPath(existing)!;
    const folder = statSync(real).isDirectory() ? real : dirname(real);
    if (rights.hidden.some((place) => isInside(place, real))) return undefined;
    if (needsCwd && isInside(cwd, real) && !this.#has(actor, cwd, false))
      return { path: cwd, write: isChange(need) || need.to === 'work', missing: false };
    if (isSystemPath(real) || isSetApart(rights, real)) return undefined;

    const write = isChange(need) || (need.to === 'work' && !this.#has(actor, real, false));
    const home = tryRealPath(homedir()) ?? homedir();
    if (!isInside(folder, home)) return { path: folder, write, missing: false };
    // A yes to one thing in the home folder must not open all of that.
    if (real !== folder) return write ? undefined : { path: real, write, missing: false };
    if (need.to !== 'make' || folder !== home || existing === need.path) return undefined;
    return { path: join(home, relative(existing, need.path).split(sep)[0]!), write, missing: true };
  }

  async #ask(actor: Actor, { path, write, missing }: WantedFolder, command: string): Promise<void> {
    const always = grantOf({ path, write });
    const what = always ? `${write ? 'change' : 'read'} files in ${path}` : `read ${path}`;
    await this.#policy.approve(actor, {
      action: `${missing ? `make the folder ${path} and change files in it` : what}, outside the workspace`,
      detail: `$ ${command}`,
      always,
      // The file tools name it so too, and one yes serves both.
      covers: { subject: `${write ? 'write' : 'read'} ${path}`, until: 'task' },
    });
    if (missing) {
      await using _ = await this.#policy.beginChange(actor, path);
      mkdirSync(path, { recursive: true });
    }
    const code = write && isInside(path, this.#installDir) && path !== this.#installDir;
    this.#allowed.set(actor.turn, [
      ...(this.#allowed.get(actor.turn) ?? []),
      { path, write },
      ...(code ? [{ path: this.#installDir, write: false }] : []),
    ]);
  }

  #rightsOf({ rights, turn }: Actor): Rights {
    // A skill's command may run in the same turn with fewer rights, and a yes to another does not widen them.
    const allowed = rights.mayAsk ? (this.#allowed.get(turn) ?? []) : [];
    const writable = allowed.filter(({ write }) => write);
    const isNeeded = ({ path, write }: Folder): boolean =>
      write || path === this.#installDir || !writable.some((outer) => isInside(outer.path, path));
    return { ...rights, folders: [...rights.folders, ...allowed.filter(isNeeded)] };
  }

  #has(actor: Actor, path: string, write: boolean): boolean {
    const rights = this.#rightsOf(actor);
    if (!this.#policy.readable(rights, path)) return false;
    return !write || rights.folders.some((folder) => folder.write && isInside(folder.path, path));
  }
}

/** Only a folder that exists can be granted for good. */
function grantOf({ path, write }: Folder): Grant | undefined {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? { kind: write ? 'folder' : 'read', value: path } : undefined;
}

function isChange({ to }: PathNeed): boolean {
  return to === 'write' || to === 'make';
}

/** The name in the home folder that a path lies under, which is empty for the home folder itself. */
function topNameInHome(path: string): string | undefined {
  return isInside(homedir(), path) ? relative(homedir(), path).split(sep)[0] : undefined;
}

/** Tools keep their caches in the dot-folders of the stand-in, and the owner's hold keys. Naming one never asks. */
function mayBeAskedFor(path: string): boolean {
  const name = topNameInHome(path);
  if (name !== undefined) return !isToolFolder(name);
  return !REPLACED.some((place) => isInside(place, path));
}

/** A read-only grant inside a writable one is the owner's answer already. */
function isSetApart({ folders }: Rights, path: string): boolean {
  return folders.some((folder) => folder.write && isInside(folder.path, path));
}

/** Whether the command would put something in the stand-in home folder, taking it for the owner's. */
function isStray(need: PathNeed, isOwners: (path: string) => boolean): boolean {
  const name = topNameInHome(need.path);
  if (name === undefined) return false;
  if (isToolFolder(name)) return need.from?.some(isOwners) ?? false;
  return isChange(need) || (need.to === 'use' && (name === '' || !tryRealPath(join(homedir(), name))));
}

function describeStrayWrite(name: string, mayAsk: boolean): string {
  const remedy = mayAsk
    ? `${HOW_TO_ASK}, and \`mkdir ~/NAME\` asks for a new one`
    : `The real one is not granted. ${CANNOT_ASK}`;
  return `~/${name} is in the sandbox's stand-in for the home folder, which the owner never sees, so this command could not write there. Use the workspace. ${remedy}.`;
}

/** It says the same whether or not a path exists, which a guest or a confined skill must not learn. */
function explainUngranted(output: string, unseen: PathNeed[]): string[] {
  const named = MISSING.test(output) ? unseen.filter(({ path }) => output.includes(path)) : [];
  return [...new Set(named.map(({ path }) => path))]
    .slice(0, 3)
    .map((path) => `${path} is not granted, so commands do not see it even if it exists. ${CANNOT_ASK}.`);
}

function explainMissingFolders(command: string, output: string, lacking: PathNeed[]): string[] {
  if (READ_ONLY.test(output)) {
    return [
      'To ask the owner for a folder that is read-only here, give it as `cwd` with `write: true`. Standing files, and files that other programs run, are changed with `edit`.',
    ];
  }
  // The stand-in itself does not seem to be missing, only empty.
  const [missed, listed] = [MISSING.test(output), /\b(ls|find|du|tree)\b/.test(command)];
  const unseen = lacking.filter(
    ({ path }) =>
      (missed ? topNameInHome(path) !== undefined : listed && path === homedir()) && tryRealPath(path),
  );
  return unseen.slice(0, 3).map(({ path }) => {
    const real = tryRealPath(path);
    if (real !== path) return `${path} leads to ${real}. Commands know it only by that path.`;
    return `Commands see a stand-in for the home folder, and not the owner's ${path}. ${HOW_TO_ASK}.`;
  });
}

function nearestExisting(path: string): string {
  return tryRealPath(path) ? path : nearestExisting(dirname(path));
}
