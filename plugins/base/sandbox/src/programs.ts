import {
  accessSync,
  constants,
  type Dirent,
  existsSync,
  globSync,
  readdirSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { isInside } from '@claw/core/lib';

export const SYSTEM_FOLDERS = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/etc',
  '/opt',
  '/nix/store',
  '/snap',
];

/** What version managers and installers keep in the home folder, less the places that hold credentials. */
const TOOLCHAINS = [
  '.nvm/{versions,alias,nvm.sh,nvm-exec}',
  '.rustup/{toolchains,settings.toml}',
  '.volta/{bin,tools}',
  '.sdkman/candidates',
  '.tool-versions',
  '.local/{pipx,share/pipx}/{venvs,shared}',
  '.local/share/{uv/python,uv/tools,mise/installs,fnm/node-versions,pnpm/global}',
];
/** What programs need from beside their `bin`. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];
const BESIDE_SHIMS = ['bin', 'plugins', 'installs', 'version', 'versions', 'pyenv.d', 'rbenv.d'];
const CERTIFICATES = ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'];
const HOMEBREW = ['Cellar', 'opt', 'share', 'Homebrew'];

/** The owner's programs. Whatever lies where an agent can write is no part of them. */
export class OwnerPrograms {
  /** The folders of PATH that no agent can write to. */
  readonly path: string[];
  readonly #writable: string[];

  constructor(writable: string[]) {
    this.#writable = writable;
    const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
    this.path = [...new Set(folders.map((folder) => resolve(folder)))].filter((path) => this.isOwners(path));
  }

  /** Whether a path exists, and neither it nor what it leads to is where an agent can write. */
  isOwners(path: string): boolean {
    const real = tryRealPath(path);
    return !!real && !this.#writable.some((folder) => isInside(folder, path) || isInside(folder, real));
  }

  find(name: string): string | undefined {
    const places = name.includes('/') ? [name] : this.path.map((folder) => join(folder, name));
    return places.find((path) => isAbsolute(path) && isProgram(path) && this.isOwners(path));
  }

  /** The real path of a program that the sandbox itself runs. */
  require(name: string): string {
    const path = this.find(name);
    if (path) return realpathSync.native(path);
    throw new Error(`${name} is not installed, or lies in a folder that an agent can write to`);
  }

  /** What a command must be able to read, outside the system's folders, for these programs to work. */
  installations(): string[] {
    const home = homedir();
    const folders = this.path.filter((folder) => !/^(\/usr)?\/s?bin$/.test(folder));
    const links = folders.flatMap(tryListEntries).filter((entry) => entry.isSymbolicLink());
    const linked = links.flatMap((link) => tryRealPath(pathOf(link)) ?? []).filter(isProgram);
    const places = new Set([
      ...globSync(TOOLCHAINS, { cwd: home }).map((path) => join(home, path)),
      // A folder with any other name may hold anything, so only its programs are shown.
      ...folders.flatMap((folder) =>
        isBin(folder)
          ? [folder, ...listSupportFolders(folder)]
          : tryListEntries(folder).map(pathOf).filter(isProgram),
      ),
      ...linked.flatMap((program) => [packageOf(program), ...listSupportFolders(dirname(program))]),
      // Commands know it as $CLAW_NODE.
      process.execPath,
      ...CERTIFICATES.flatMap((name) => process.env[name] || []),
    ]);
    const needed = [...places].filter(
      (path) => !isSystemPath(path) && isAbsolute(path) && this.isOwners(path),
    );
    return needed.filter((path) => !needed.some((other) => other !== path && isInside(other, path)));
  }

  /** pyenv's wrapper of pip, which fails every install for want of writing to its shims. */
  rehashers(): string[] {
    const roots = this.path.filter((folder) => basename(folder) === 'shims').map(dirname);
    return roots.map((root) => join(root, 'pyenv.d/exec/pip-rehash')).filter((path) => this.isOwners(path));
  }

  /** The dotfiles and private files that the owner keeps among their programs. */
  keptBeside(): string[] {
    const entries = this.path
      .filter((folder) => isBin(folder) && !isSystemPath(folder))
      .flatMap(tryListEntries);
    const isPrivate = (entry: Dirent): boolean =>
      entry.name.startsWith('.') || (statSync(pathOf(entry)).mode & 0o004) === 0;
    return entries
      .filter((entry) => entry.isFile() && !isProgram(pathOf(entry)) && isPrivate(entry))
      .map(pathOf);
  }
}

export function isSystemPath(path: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => isInside(folder, path));
}

export function tryRealPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function isBin(folder: string): boolean {
  return /^(\.?s?bin|shims)$/.test(basename(folder));
}

function listSupportFolders(bin: string): string[] {
  const prefix = dirname(bin);
  if (!isBin(bin) || isInside(prefix, homedir())) return [];
  const names = [
    ...BESIDE_BIN,
    ...(basename(bin) === 'shims' ? BESIDE_SHIMS : []),
    ...(existsSync(join(prefix, 'Cellar')) ? HOMEBREW : []),
  ];
  return names.map((name) => join(prefix, name));
}

function tryListEntries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function pathOf({ parentPath, name }: Dirent): string {
  return join(parentPath, name);
}

/** A Node program needs the packages around it. */
function packageOf(program: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? program;
}
