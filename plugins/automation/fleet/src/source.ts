// Reads a source folder into memory, so that what is checked and shown is what gets installed.
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { isInside } from '@claw/core/lib';
import { CRONS, renderCronsPage } from './crons.ts';
import { isLearned, MANIFEST } from './declaration.ts';
import { missingSource, refuseUnedited } from './example-files.ts';
import { findRepository } from './git.ts';
import { refuse } from './refusal.ts';
import type { Declaration } from './schema.ts';
import { codeFolderFor } from './installation.ts';

export type Files = Map<string, Buffer>;

export const MAX_SOURCE_BYTES = 64 * 1024 * 1024;
const MAX_FILES = 5000;
const NOT_CODE = /^(\..*|tests|node_modules|__pycache__)$/;

export interface Source {
  dir: string;
  library?: string;
  repository?: string;
}

export interface Contents {
  /** Workspace files that each deploy brings up to date. */
  files: Files;
  /** Workspace files that are written only if they are missing. */
  seeds: Files;
  /** The release. */
  code: Files;
}

/** The library is the folder `shared` beside the agent's, unless that is clearly no part of the fleet. */
export function locateSource(dir: string): Source {
  const repository = findRepository(dir);
  const library = join(dirname(dir), 'shared');
  const related = repository !== dir && dirname(dir) !== realpathSync(homedir());
  const found = lstatSync(library, { throwIfNoEntry: false })?.isDirectory();
  return { dir, repository, library: related && found ? library : undefined };
}

export function listSourceFolders({ dir, library }: Source): string[] {
  return library ? [dir, library] : [dir];
}

/** The files below a folder, less the entries for which `skip` holds. Links are listed, and not entered. */
export function* walkFiles(folder: string, skip: (name: string, path: string) => boolean): Generator<string> {
  for (const entry of existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
    const path = join(folder, entry.name);
    if (skip(entry.name, path)) continue;
    if (entry.isDirectory()) yield* walkFiles(path, skip);
    else yield path;
  }
}

/** What git ignores is not deployed as code, unless the manifest lists it. */
export function readContents(source: Source, declared: Declaration, ignored: string[]): Contents {
  const { dir, library } = source;
  const configs = declared.config_files.map(({ src }) => src).filter((path) => path !== CRONS);
  const missing = [...configs, ...declared.scripts].filter((path) => !existsSync(join(dir, path)));
  refuse(
    'The manifest lists files that are not there:',
    missing.map((path) => missingSource(dir, path)),
  );

  const read = reader(source);
  const left = new Set(ignored);
  const codeIn = (folder: string): string[] => {
    const found = walkFiles(folder, (name, path) => NOT_CODE.test(name) || left.has(path));
    // One more than the limit is enough to be refused.
    return found.take(MAX_FILES + 1).toArray();
  };
  const own = [
    MANIFEST,
    ...declared.scripts,
    ...codeIn(join(dir, 'scripts')).map((path) => relative(dir, path)),
  ];
  const code: Files = new Map();
  for (const path of new Set(own))
    code.set(`${codeFolderFor(declared.agent_id)}/${path}`, read(join(dir, path)));
  for (const path of library ? codeIn(library) : [])
    code.set(`${codeFolderFor('shared')}/${relative(library!, path)}`, read(path));

  const given = configs.map((path): [string, Buffer] => [path, read(join(dir, path))]);
  refuseUnedited(given.map(([path, content]) => [join(dir, path), content]));
  const state = declared.state_files.flatMap(({ path, seed_if_absent: seed }): [string, Buffer][] => {
    if (seed === undefined || seed === null) return [];
    return [[path, Buffer.from(typeof seed === 'string' ? seed : `${JSON.stringify(seed, undefined, 2)}\n`)]];
  });
  return {
    files: new Map(given.filter(([path]) => !isLearned(path))).set(
      CRONS,
      Buffer.from(renderCronsPage(declared)),
    ),
    seeds: new Map([...given.filter(([path]) => isLearned(path)), ...state]),
    code,
  };
}

/** Reads files of the source, and nothing that a link in it leads out to, up to the limits. */
function reader(source: Source): (path: string) => Buffer {
  let [count, bytes] = [0, 0];
  return (path) => {
    const real = existsSync(path) ? realpathSync(path) : '';
    if (!listSourceFolders(source).some((folder) => isInside(folder, real)))
      throw new Error(
        `${path} is, or lies behind, a link that leads out of the source. Put the file itself there.`,
      );
    const stats = statSync(real);
    if (!stats.isFile()) throw new Error(`${path} is not a file.`);
    if (++count > MAX_FILES || (bytes += stats.size) > MAX_SOURCE_BYTES)
      throw new Error(
        `An agent and its library are at most 5,000 files and 64 MiB, and ${path} goes past that.`,
      );
    return readFileSync(real);
  };
}
