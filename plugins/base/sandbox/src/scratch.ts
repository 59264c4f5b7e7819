import { hash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { lstat, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { DAY_MS, resolveLinks } from '@claw/core/lib';

/** @limit How long a conversation's stand-ins for `~` and `/tmp` are kept after its last command. */
const MAX_UNUSED_MS = 7 * DAY_MS;
/** Tools fill these with what they can fetch again. */
const CACHES = new Set(
  '.cache .npm .cargo .rustup .m2 .gradle .go node_modules site-packages __pycache__'.split(' '),
);
/** How much older than its arrival a file must be to count as brought from elsewhere. */
const MIN_MOVED_FILE_AGE_MS = 1000;

/** A conversation's own stand-ins for /tmp and the home folder. */
export interface ScratchFolders {
  tmp: string;
  home: string;
}

/** Whether a name in the home folder is one that tools keep their own things under. */
export function isToolFolder(name: string): boolean {
  return name.startsWith('.') || name === 'go';
}

/** The folders that the sandbox keeps for conversations and for running commands. */
export class ScratchSpace {
  readonly #conversations: string;
  readonly #runs: string;
  readonly #kept: string;

  constructor(dataDir: string) {
    this.#conversations = resolveLinks(join(dataDir, 'cache'));
    this.#runs = join(dataDir, 'runs');
    this.#kept = join(dataDir, 'kept');
    rmSync(this.#runs, { recursive: true, force: true });
    for (const folder of [this.#conversations, this.#runs])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  of(conversation: string): ScratchFolders {
    const folder = join(this.#conversations, hash('sha256', conversation).slice(0, 24));
    const scratch = { tmp: join(folder, 'tmp'), home: join(folder, 'home') };
    for (const path of Object.values(scratch)) mkdirSync(path, { recursive: true, mode: 0o700 });
    utimesSync(folder, new Date(), new Date());
    return scratch;
  }

  newRun(): string {
    return mkdtempSync(`${this.#runs}/`);
  }

  /**
   * Removes the folders of conversations that have run nothing for a week, as far as it can. What may be the
   * owner's is first moved to a folder that is never pruned. Returns those folders.
   */
  async sweep(): Promise<string[]> {
    const names = readdirSync(this.#conversations).filter((name) => /^[\da-f]{24}$/.test(name));
    const used = new Map(names.map((name) => [name, statSync(join(this.#conversations, name)).mtimeMs]));
    // Ages count from the last command, so that a start with a wrong clock removes nothing.
    const now = Math.max(...used.values().filter((time) => time <= Date.now()));
    const rescues: string[] = [];
    const stale = names.filter((name) => now - used.get(name)! > MAX_UNUSED_MS);
    await Promise.allSettled(
      stale.map(async (name) => {
        const folder = join(this.#conversations, name);
        const rescue = join(this.#kept, `${name.slice(0, 6)}-${Math.round(used.get(name)!)}`);
        for (const path of await findOwnersFiles(folder, folder)) {
          if (!rescues.includes(rescue)) rescues.push(rescue);
          const target = join(rescue, relative(folder, path));
          await mkdir(dirname(target), { recursive: true, mode: 0o700 });
          await rename(path, target);
        }
        await rm(folder, { recursive: true });
      }),
    );
    return rescues;
  }
}

/** Whatever was put in the home folder proper, and elsewhere what was moved in, which keeps its old date. */
async function findOwnersFiles(top: string, folder: string): Promise<string[]> {
  const found: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const [place, name = ''] = relative(top, path).split('/');
    const stray = place === 'home' && !isToolFolder(name);
    const cache = !stray && (CACHES.has(entry.name) || (place === 'home' && name === 'go'));
    if (entry.isDirectory() && !cache) found.push(...(await findOwnersFiles(top, path)));
    if (!entry.isFile()) continue;
    const { size, mtimeMs, birthtimeMs, ctimeMs } = await lstat(path);
    if (size > 0 && (stray || mtimeMs < (birthtimeMs || ctimeMs) - MIN_MOVED_FILE_AGE_MS)) found.push(path);
  }
  return found;
}
