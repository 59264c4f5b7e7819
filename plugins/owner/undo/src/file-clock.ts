import { lstatSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** It exists only while some work has yet to be looked at, so after a crash it has the plugin started. */
export const CLOCK_FILE = 'heartbeat';

/** A file whose change time says when claw last ran, by the very clock that stamps other files. */
export class FileClock {
  readonly #file: string;

  constructor(folder: string) {
    this.#file = join(folder, CLOCK_FILE);
  }

  /** Returns the time now. */
  tick(): number {
    try {
      if (this.last() === undefined) writeFileSync(this.#file, '');
      else utimesSync(this.#file, 0, 0);
      return this.last()!;
    } catch {
      return Date.now();
    }
  }

  last(): number | undefined {
    return lstatSync(this.#file, { throwIfNoEntry: false })?.ctimeMs;
  }

  stop(): void {
    rmSync(this.#file, { force: true });
  }
}
