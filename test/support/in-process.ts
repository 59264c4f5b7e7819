import { createRequire } from 'node:module';
import { format } from 'node:util';
import { expect, vi } from 'vitest';
import { Home, homeWithModel } from './home.ts';

// Node loads it, and not vitest, so it imports plugins as the command does.
const require = createRequire(import.meta.url);
const { runProgram } = require('../../cli/src/program.ts');
// It keeps the folder that it is loaded in, which must outlast every test.
await import('esbuild');

/**
 * A home whose `try`, `run` and `json` give the command line to claw in this process, which is many times quicker.
 * They take over its environment, folder and output, so only one runs at a time. `start` still starts a process.
 */
export class InProcessHome extends Home {
  override async try(...args: string[]) {
    const [env, cwd, printed] = [{ ...process.env }, process.cwd(), { stdout: '', stderr: '' }];
    const into = (stream) => (text) => ((printed[stream] += text), true);
    const spies = [
      vi.spyOn(process.stdout, 'write').mockImplementation(into('stdout')),
      vi.spyOn(process.stderr, 'write').mockImplementation(into('stderr')),
      vi.spyOn(console, 'error').mockImplementation((...parts) => into('stderr')(`${format(...parts)}\n`)),
    ];
    enter(this.userHome, this.env);
    try {
      return { code: await runProgram(args), ...printed };
    } finally {
      enter(cwd, env);
      for (const spy of spies) spy.mockRestore();
    }
  }
}

/** Runs a step of a test's set-up in this process, whatever kind of home it is for. */
export async function setUp(home: Home, ...args: string[]): Promise<void> {
  const { code, stderr } = await InProcessHome.prototype.try.apply(home, args);
  expect(code, stderr).toBe(0);
}

function enter(folder: string, env: object): void {
  process.chdir(folder);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
}

/** As `homeWithModel`, for a test that runs many commands in turn and needs none to be a process of its own. */
export function quickHomeWithModel(config?: object, options?: Parameters<typeof homeWithModel>[1]) {
  return homeWithModel(config, options, InProcessHome);
}
