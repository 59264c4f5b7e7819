// All that is particular to the platform. Replace this file with calls to your chat service.
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';

export interface Waiting {
  /** The same each time that the message is fetched. */
  id: string;
  text: string;
  /** The platform keeps the message until this is called. */
  acknowledge(): void;
}

export class Platform {
  readonly #in: string;
  readonly #out: string;

  constructor(folder: string) {
    this.#in = join(folder, 'in');
    this.#out = join(folder, 'out');
    for (const each of [this.#in, this.#out]) mkdirSync(each, { recursive: true, mode: 0o700 });
  }

  /** In the order of their names. An empty file is still being written. */
  waiting(): Waiting[] {
    return visibleFiles(this.#in).flatMap((name) => {
      const file = join(this.#in, name);
      const text = readText(file)?.trim();
      return text ? { id: `${name} ${statSync(file).mtimeMs}`, text, acknowledge: () => rmSync(file) } : [];
    });
  }

  /** The file appears whole, or not at all. */
  post(text: string): void {
    const last = Number.parseInt(visibleFiles(this.#out).at(-1) ?? '') || 0;
    const draft = join(this.#out, '.draft');
    writeFileSync(draft, `${text}\n`);
    renameSync(draft, join(this.#out, `${Math.max(Date.now(), last + 1)}.md`));
  }
}

function visibleFiles(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.startsWith('.'))
    .map(({ name }) => name)
    .toSorted();
}
