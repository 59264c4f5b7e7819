import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import type { CliRun, Context } from '@claw/core';
import { codeOf, shellQuote } from '@claw/core/lib';
import type manifest from './manifest.ts';
import { addSend } from './send.ts';

const SKELETONS: Record<string, string> = { '.py': 'script.py', '.ts': 'script.ts', '.mts': 'script.ts' };

export default function start(ctx: Context<typeof manifest>): void {
  addSend(ctx);
  ctx.add('cli', 'script new', (run) => create(join(ctx.packageDir, 'skeletons'), run));
  ctx.add('cli', 'script check', async (run) => (await import('./check.ts')).check(ctx, run));
}

function create(skeletons: string, { args: [given = ''], cwd, print }: CliRun<object>): void {
  const skeleton = SKELETONS[extname(given)];
  if (!skeleton) throw new Error('Name a file that ends in .py or .ts.');
  const file = resolve(cwd, given);
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, readFileSync(join(skeletons, skeleton)), { flag: 'wx', mode: 0o755 });
  } catch (error) {
    throw codeOf(error) === 'EEXIST' ? new Error(`${file} exists already. Name a new file.`) : error;
  }
  print(`Made ${file}. Put your work in its run(), then: claw script check ${shellQuote(given)}`);
}
