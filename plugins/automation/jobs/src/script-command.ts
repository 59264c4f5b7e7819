import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expandHome, readText, replaceFile } from '@claw/core/lib';
import { join as commandLine, quote } from 'shlex';
import type { JobsContext } from './context.ts';

/** A folder whose one program is this very `claw`, however it was installed. */
export function binWithClaw(ctx: JobsContext): string {
  const bin = join(ctx.dataDir('cache'), 'bin');
  const file = join(bin, 'claw');
  const claw = commandLine([...ctx.use('host').command]);
  const text = `#!/bin/sh\nexec ${claw} \${CLAW_CONFIG:+--config "$CLAW_CONFIG"} "$@"\n`;
  mkdirSync(bin, { recursive: true });
  if (readText(file) !== text) replaceFile(file, text);
  chmodSync(file, 0o700);
  return bin;
}

/** What leads `claw` to this home and profile from outside the sandbox. */
export function homeVariables(ctx: JobsContext): Record<string, string> {
  const { home, configFile } = ctx.use('host');
  return { CLAW_HOME: home, CLAW_CONFIG: existsSync(configFile) ? configFile : '' };
}

/** The shell command that runs `argv` with nothing expanded. */
export function commandFor(argv: string[], env: Record<string, string>, bin: string): string {
  const [program = '', ...args] = argv.map((word) => (word.startsWith('~/') ? expandHome(word) : word));
  // The `node` on PATH may be too old to run TypeScript.
  const isTypeScript = program === 'node' && args.some((word) => /\.[cm]?ts$/.test(word));
  const variables = commandLine(Object.entries(env).map(([name, value]) => `${name}=${value}`));
  const path = `${quote(bin)}:"$PATH":${quote(dirname(process.execPath))}`;
  return `export PATH=${path} ${variables}; exec -- ${commandLine([isTypeScript ? process.execPath : program, ...args])}`;
}
