import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import type { Context, WritableFolders } from '@claw/core';
import { expandHome, isInside, resolveLinks } from '@claw/core/lib';
import type { Grants } from './grants.ts';
import type manifest from './manifest.ts';
import { addedRights } from './rules.ts';

type Ctx = Context<typeof manifest>;

export async function writableFolders(ctx: Ctx, grants: Grants): Promise<WritableFolders> {
  const host = ctx.use('host');
  const ofAgents = await Promise.all(host.agents().map((agent) => writableBy(ctx, grants, agent)));
  const folders = [...new Set([...ofAgents.flat(), join(host.home, 'shared')])];
  return {
    folders,
    namedBy({ argv, cwd = '/' }) {
      const paths = pathsIn(argv, cwd);
      // A grant of a folder around claw's home does not reach into it.
      const reaches = (folder: string, path: string): boolean =>
        isInside(folder, path) && (isInside(host.home, folder) || !isInside(host.home, path));
      return folders.find((folder) => paths.some((path) => reaches(folder, path)));
    },
  };
}

async function writableBy(ctx: Ctx, grants: Grants, agent: string): Promise<string[]> {
  const workspace = ctx.use('host').agentDir(agent);
  const added = await addedRights(ctx, { agent, workspace });
  return [
    resolveLinks(workspace),
    ...grants.list(agent).flatMap(({ kind, value }) => (kind === 'folder' ? value : [])),
    ...added.flatMap(({ folders = [] }) => folders.flatMap(({ path, write }) => (write ? path : []))),
    ...added.flatMap((rights) => rights.delegatedFolders?.() ?? []),
  ];
}

/** Every path that a command line may mean, as it is written and with links resolved. */
function pathsIn(argv: string[], cwd: string): string[] {
  // A path may be a whole argument, or a part of one, as in `--require=PATH` or `sh -c "python PATH"`.
  const parts = argv.flatMap((word) => word.split(/[\s=;&|<>()'"]+/));
  const words = [cwd, ...findOnPath(argv[0] ?? ''), ...argv, ...parts];
  const paths = words.map((word) => resolve(cwd, expandHome(word.replace(/^\$HOME(?=\/)/, '~'))));
  return [...paths, ...paths.map(realOrGiven)];
}

/** Where a program that is given by its name alone is found. */
function findOnPath(program: string): string[] {
  const folders = program.includes('/') ? [] : (process.env.PATH?.split(delimiter) ?? []);
  const found = folders.map((folder) => join(folder, program)).find((path) => existsSync(path));
  return found ? [found] : [];
}

function realOrGiven(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    // Most arguments are not files.
    return path;
  }
}
