import {
  chmodSync,
  cpSync,
  existsSync,
  globSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isInside, messageOf, readText, replaceFile } from '@claw/core/lib';
import { databaseFiles } from '@claw/core/lib/database';
import { extract } from 'tar';
import type { Paths } from '../paths.ts';
import { FORMAT, HOME, type BackupIndex, INDEX, replacedName, SECRET_PATHS } from './format.ts';

const UNPACKING = '.restore-';

/** A backup that is unpacked inside the home, where moving it into place needs no more room. */
export class UnpackedBackup {
  readonly index: BackupIndex;
  readonly #paths: Paths;
  readonly #dir: string;

  /** Throws, and leaves nothing behind, unless `file` is a whole backup that this claw can read. */
  static async from(
    file: string,
    paths: Paths,
    onProgress: (bytes: number) => void,
  ): Promise<UnpackedBackup> {
    mkdirSync(paths.home, { recursive: true, mode: 0o700 });
    for (const left of globSync(`${UNPACKING}*`, { cwd: paths.home }))
      rmSync(join(paths.home, left), { recursive: true, force: true });
    const dir = mkdtempSync(join(paths.home, UNPACKING));
    let bytes = 0;
    try {
      await extract({
        file,
        cwd: dir,
        strict: true,
        preserveOwner: false,
        maxDecompressionRatio: Infinity,
        // The library's own check of paths takes a backslash for a separator, and would refuse a good backup.
        preservePaths: true,
        filter: (path, entry) =>
          isInside(dir, resolve(dir, path)) && 'type' in entry && ['File', 'Directory'].includes(entry.type),
        onReadEntry: ({ size }) => onProgress((bytes += size)),
      });
      return new UnpackedBackup(paths, dir);
    } catch (error) {
      rmSync(dir, { recursive: true, force: true });
      throw new Error(`${file} cannot be restored: ${messageOf(error)}. Nothing was changed.`, {
        cause: error,
      });
    }
  }

  private constructor(paths: Paths, dir: string) {
    this.#paths = paths;
    this.#dir = dir;
    const text = readText(join(dir, INDEX));
    if (text === undefined) throw new Error('it is not a whole backup made by `claw backup`');
    this.index = JSON.parse(text);
    if (this.index.format !== FORMAT)
      throw new Error(`claw ${this.index.claw} made it, so update claw first`);
    mkdirSync(join(dir, HOME, 'state'), { recursive: true });
    this.#makeLinks();
  }

  /**
   * Takes the place of all that the home holds, and returns the folders where that is kept. Hold the home's lock.
   * Should this be cut off, doing it again completes it.
   */
  install(): string[] {
    const { home } = this.#paths;
    const fresh = join(this.#dir, HOME);
    const aside = replacedName();
    if (!this.index.secrets) {
      for (const path of globSync(SECRET_PATHS, { cwd: home }))
        cpSync(join(home, path), join(fresh, path), { recursive: true, verbatimSymlinks: true });
    }
    // Tells the store that what the backup has as unfinished may have been done since.
    replaceFile(databaseFiles(fresh).restored, String(Date.now()));
    for (const database of globSync('state/**/*.sqlite', { cwd: fresh }))
      chmodSync(join(fresh, database), 0o600);

    // The lock stays where it is, so that nobody else can take the home meanwhile.
    const stays = (path: string): boolean =>
      /^(\.re(store|placed)-.*|\.holder|state|state\/(lock|backups))$/.test(path);
    const pathsIn = (root: string): string[] =>
      ['', 'state'].flatMap((folder) => readdirSync(join(root, folder)).map((name) => join(folder, name)));
    const move = (from: string, to: string): void => {
      for (const path of pathsIn(from).filter((each) => !stays(each))) {
        mkdirSync(dirname(join(to, path)), { recursive: true, mode: 0o700 });
        renameSync(join(from, path), join(to, path));
      }
    };
    const workspaces = this.#refillLinkedWorkspaces(aside);
    move(home, join(home, aside));
    move(fresh, home);
    return [join(home, aside), ...workspaces];
  }

  /** An agent that lives outside the home goes on living there. Only the home says where, never the backup. */
  #refillLinkedWorkspaces(aside: string): string[] {
    const root = join(this.#dir, HOME);
    return globSync('agents/*', { cwd: root }).flatMap((path) => {
      const [fresh, entry] = [join(root, path), join(this.#paths.home, path)];
      if (!lstatSync(fresh).isDirectory() || !existsSync(entry)) return [];
      const workspace = realpathSync(entry);
      if (isInside(this.#paths.home, workspace)) return [];

      const draft = `${workspace}.restoring`;
      rmSync(draft, { recursive: true, force: true });
      cpSync(fresh, draft, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
      renameSync(workspace, workspace + aside);
      renameSync(draft, workspace);
      rmSync(fresh, { recursive: true });
      symlinkSync(workspace, fresh);
      return workspace + aside;
    });
  }

  hasDatabase(): boolean {
    return existsSync(databaseFiles(join(this.#dir, HOME)).database);
  }

  discard(): void {
    rmSync(this.#dir, { recursive: true, force: true });
  }

  /** They are made last, so that nothing was unpacked through one. */
  #makeLinks(): void {
    const root = join(this.#dir, HOME);
    for (const [path, given] of Object.entries(this.index.links)) {
      const link = join(root, path);
      if (!isInside(root, realpathSync(dirname(link))))
        throw new Error(`its link ${path} lies outside the home`);
      const moved = isInside(this.index.home, given);
      symlinkSync(moved ? join(this.#paths.home, relative(this.index.home, given)) : given, link);
    }
  }
}

/** Whether restoring would replace anything that the owner has made. */
export function isInUse({ config, agents, home }: Paths): boolean {
  const { database, snapshots } = databaseFiles(home);
  return [config, agents, database, snapshots].some(existsSync);
}
