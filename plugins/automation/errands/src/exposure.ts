import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import type { Context, Script } from '@claw/core';
import { isInside, resolveLinks } from '@claw/core/lib';
import type manifest from './manifest.ts';

/** The folders that an agent or a guest can write. */
export function writable(ctx: Context<typeof manifest>): string[] {
  const host = ctx.use('host');
  const agents = host.agents().flatMap((agent) => {
    const grants = ctx.use('policy').grants(agent);
    return [
      resolveLinks(host.agentDir(agent)),
      ...grants.flatMap(({ kind, value }) => (kind === 'folder' ? value : [])),
    ];
  });
  return [...agents, join(host.home, 'shared')];
}

/** The one of these folders that the script runs in or names. */
export function exposure(home: string, folders: string[], { argv, cwd = '/' }: Script): string | undefined {
  const words = [cwd, ...onPath(argv[0] ?? ''), ...wordsIn(argv)];
  const paths = words.map((word) => resolve(cwd, fromHome(word.replace(/^\$HOME(?=\/)/, '~'))));
  const places = [...paths, ...paths.map(realPath)];
  // A grant of a folder around claw's home does not reach into it.
  return folders.find((folder) =>
    places.some((path) => isInside(folder, path) && (isInside(home, folder) || !isInside(home, path))),
  );
}

/** A path may be a whole argument, or a part of one, as in `--require=PATH` or `sh -c "python PATH"`. */
export function wordsIn(argv: string[]): string[] {
  return [...argv, ...argv.flatMap((word) => word.split(/[\s=;&|<>()'"]+/))];
}

/** Where a program that is given by its name alone is found. */
function onPath(program: string): string[] {
  const folders = program.includes('/') ? [] : (process.env.PATH?.split(delimiter) ?? []);
  return folders
    .map((folder) => join(folder, program))
    .filter((path) => existsSync(path))
    .slice(0, 1);
}

export function fromHome(word: string): string {
  return word.startsWith('~/') ? homedir() + word.slice(1) : word;
}

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    // Most arguments are not files.
    return path;
  }
}
