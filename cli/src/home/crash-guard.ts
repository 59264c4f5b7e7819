import { syncBuiltinESMExports } from 'node:module';
import type { Log } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import { messageOf } from '@claw/core/lib';
import type { FoundPackage } from '../packages.ts';
import { PluginBlame } from './plugin-blame.ts';

/**
 * An installed plugin that would end the process is disabled in its place. Any other exception that nobody catches
 * does end it, since the fault may be claw's own, and a fresh start recovers from the store.
 */
export class CrashGuard {
  readonly #blame = new PluginBlame();
  readonly #log: Log;
  readonly #exit = process.exit.bind(process);
  #kernel?: Kernel;

  constructor(log: Log) {
    this.#log = log;
    process.on('uncaughtException', (error) => this.#handle(error));
    process.exit = (code) => this.#onExit(code);
  }

  follow(kernel: Kernel, packages: FoundPackage[]): void {
    this.#kernel = kernel;
    this.#blame.suspect(packages);
    // So that `import { exit } from 'node:process'` gets the same function.
    if (packages.some(({ bundled }) => !bundled)) syncBuiltinESMExports();
  }

  #handle(error: unknown): void {
    const id = this.#blame.ofError(error);
    if (id !== undefined) return this.#disable(id, `it crashed: ${messageOf(error)}`);
    this.#log.error(`Crashed: ${error instanceof Error ? error.stack : messageOf(error)}`);
    this.#exit(1);
  }

  /** The caller does not expect to go on, so it gets an exception. */
  #onExit(code: Parameters<typeof process.exit>[0]): never {
    const refusal = new Error(`it called process.exit(${code ?? ''})`);
    const id = this.#blame.ofError(refusal);
    if (id === undefined) return code === undefined ? this.#exit() : this.#exit(code);
    this.#disable(id, refusal.message);
    throw refusal;
  }

  #disable(id: string, problem: string): void {
    const kernel = this.#kernel!;
    const text = `⚠️ The plugin ${id} is off, since ${problem}\n\`claw gateway restart\` starts it again.`;
    const disable = async (): Promise<void> => {
      if (await kernel.disable(id, problem))
        (await kernel.find('outbox'))?.notifyOwner(`crash:${id}:${new Date().toDateString()}`, text);
    };
    disable().catch((failure: unknown) => this.#log.error(messageOf(failure)));
  }
}
