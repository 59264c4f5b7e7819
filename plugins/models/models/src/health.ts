import { join } from 'node:path';
import type { FailingModel, Log } from '@claw/core';
import { messageOf, readText, replaceFile } from '@claw/core/lib';

/** The models whose latest request failed. It is kept in a file, so that the next process knows too. */
export class ModelHealth {
  readonly #folder: () => string;
  readonly #log: Log;
  #failing?: FailingModel[];

  constructor(folder: () => string, log: Log) {
    this.#folder = folder;
    this.#log = log;
  }

  failingAmong(models: string[]): FailingModel[] {
    return this.#read().filter(({ model }) => models.includes(model));
  }

  failed(model: string, problem: string): void {
    const { since = Date.now(), failures = 0 } = this.failingAmong([model])[0] ?? {};
    this.#write([...this.#without(model), { model, since, failures: failures + 1, problem }]);
  }

  answered(model: string): void {
    if (this.failingAmong([model]).length > 0) this.#write(this.#without(model));
  }

  #without(model: string): FailingModel[] {
    return this.#read().filter((each) => each.model !== model);
  }

  /** Neither a damaged file nor a full disk may fail a request. */
  #read(): FailingModel[] {
    try {
      this.#failing ??= JSON.parse(readText(this.#file()) ?? '{}').failing;
    } catch (error) {
      this.#log.warn(`The record of failing models cannot be read: ${messageOf(error)}`);
    }
    return (this.#failing ??= []);
  }

  #write(failing: FailingModel[]): void {
    this.#failing = failing;
    try {
      replaceFile(this.#file(), JSON.stringify({ version: 1, failing }));
    } catch (error) {
      this.#log.warn(`The record of failing models cannot be saved: ${messageOf(error)}`);
    }
  }

  #file(): string {
    return join(this.#folder(), 'failing.json');
  }
}
