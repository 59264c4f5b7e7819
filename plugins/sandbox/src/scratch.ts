import { hash } from 'node:crypto';
import { globSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';

const KEPT_MS = 7 * 24 * 3600 * 1000;

/** A conversation's own stand-ins for /tmp and the home folder. */
export interface Scratch {
  tmp: string;
  home: string;
}

/** The folders that the sandbox keeps for conversations and for running commands. */
export class ScratchSpace {
  readonly #conversations: string;
  readonly #runs: string;

  constructor(dataDir: string) {
    this.#conversations = join(dataDir, 'cache');
    this.#runs = join(dataDir, 'runs');
    rmSync(this.#runs, { recursive: true, force: true });
    for (const folder of [this.#conversations, this.#runs])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  of(conversation: string): Scratch {
    const folder = join(this.#conversations, hash('sha256', conversation).slice(0, 24));
    const scratch = { tmp: join(folder, 'tmp'), home: join(folder, 'home') };
    for (const path of Object.values(scratch)) mkdirSync(path, { recursive: true, mode: 0o700 });
    utimesSync(folder, new Date(), new Date());
    return scratch;
  }

  newRun(): string {
    return mkdtempSync(`${this.#runs}/`);
  }

  /** Removes the folders of conversations that have run nothing for a week, as far as it can. */
  async sweep(): Promise<void> {
    const folders = readdirSync(this.#conversations).map((name) => join(this.#conversations, name));
    const stale = folders.filter((folder) => Date.now() - statSync(folder).mtimeMs > KEPT_MS);
    await Promise.allSettled(stale.map((folder) => rm(folder, { recursive: true })));
  }
}

/** What lies directly in a stand-in home folder, dotfiles aside. */
export function strayFiles({ home }: Scratch): string[] {
  return globSync('*', { cwd: home });
}
