import { pathToFileURL } from 'node:url';
import type { Log } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import { messageOf } from '@claw/core/lib';
import type { FoundPackage } from '../packages.ts';

/**
 * An exception that nobody catches disables the installed plugin whose code is in its stack. Any other ends the
 * process, since the fault may be claw's own, and a fresh start recovers from the store.
 */
export class Crashes {
  /** Plugins' ids by folder. A timer may outlive its plugin, so those of earlier kernels stay. */
  readonly #suspects = new Map<string, string>();
  readonly #log: Log;
  #kernel?: Kernel;

  constructor(log: Log) {
    this.#log = log;
    process.on('uncaughtException', (error) => this.#handle(error));
  }

  follow(kernel: Kernel, packages: FoundPackage[]): void {
    this.#kernel = kernel;
    for (const { id, dir } of packages.filter(({ bundled }) => !bundled))
      for (const form of [dir, pathToFileURL(dir).href]) this.#suspects.set(`${form}/`, id);
  }

  #handle(error: unknown): void {
    const stack = error instanceof Error ? String(error.stack) : messageOf(error);
    const frames = stack.split('\n').filter((line) => /^\s+at /.test(line));
    const [id] = frames.flatMap((frame) =>
      [...this.#suspects].flatMap(([folder, suspect]) => (frame.includes(folder) ? suspect : [])),
    );
    if (id === undefined) {
      this.#log.error(`Crashed: ${stack}`);
      process.exit(1);
    }
    this.#disable(id, `it crashed: ${messageOf(error)}`).catch((failure: unknown) =>
      this.#log.error(messageOf(failure)),
    );
  }

  async #disable(id: string, problem: string): Promise<void> {
    const kernel = this.#kernel!;
    if (!(await kernel.disable(id, problem))) return;
    const text = `⚠️ The plugin ${id} is off, since ${problem}\n\`claw gateway restart\` starts it again.`;
    (await kernel.find('outbox'))?.notifyOwner(`crash:${id}:${new Date().toDateString()}`, text);
  }
}
