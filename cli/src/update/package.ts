import { hash } from 'node:crypto';
import { existsSync, globSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readText } from '@claw/core/lib';
import { runTool } from '../run-tool.ts';
import type { Installation } from './installation.ts';

/** Written by cli/scripts/prepare.js when npm packs a git URL, and by each update. */
interface Origin {
  format: 1;
  source: string;
  commit?: string;
  /** Of the tarball. */
  digest?: string;
}

/** A package that npm installed. It holds its own dependencies, so a new one takes its place by a rename. */
export function npmPackage(dir: string): Installation {
  const previous = join(dirname(dir), `.${basename(dir)}-previous`);

  function replaceWith(next: string): void {
    const leaving = `${previous}.next`;
    rmSync(leaving, { recursive: true, force: true });
    renameSync(dir, leaving);
    renameSync(next, dir);
    rmSync(previous, { recursive: true, force: true });
    renameSync(leaving, previous);
  }

  return {
    scratchIn: dirname(dir),
    async prepare(scratch, given, say) {
      const current = originOf(dir);
      const source = given ? specOf(given) : current?.source;
      if (!source)
        throw new Error(
          'This claw came from a tarball. Name a newer one, or its repository: claw update FILE_OR_URL',
        );

      say(
        source.startsWith('git+')
          ? `Fetching and building ${source}, which can take a few minutes…`
          : `Fetching ${source}…`,
      );
      await runTool('npm', ['pack', '--', source], { cwd: scratch });
      const tarball = join(scratch, globSync('*.tgz', { cwd: scratch })[0]!);
      const digest = hash('sha256', readFileSync(tarball));
      if (digest === current?.digest) return undefined;

      say('Installing the new version beside this one…');
      await runTool('npm', ['install', '--global', '--prefix', scratch, '--ignore-scripts', tarball], {
        cwd: scratch,
      });
      const next = join(scratch, 'lib/node_modules/claw');
      if (!existsSync(join(next, 'cli/dist/main.js'))) throw new Error(`${source} is not claw.`);
      const { commit } = originOf(next) ?? {};
      if (commit && commit === current?.commit) return undefined;

      writeFileSync(fileIn(next), JSON.stringify({ format: 1, source, commit, digest } satisfies Origin));
      return { dir: next, description: `It is from ${source}.`, apply: async () => replaceWith(next) };
    },
    canRollBack: async () => existsSync(previous),
    rollBack: async () => replaceWith(previous),
  };
}

/** Never a bare name, which npm would look up in its registry. claw is not there. */
function specOf(given: string): string {
  if (existsSync(given)) return resolve(given);
  if (/^(git\+(https?|ssh|file):\/\/|https:\/\/.*\.tgz$)/.test(given)) return given;
  if (/^(https|ssh):\/\//.test(given)) return `git+${given}`;
  throw new Error(`${given} is neither a file here nor a URL such as git+https://example.com/claw.git.`);
}

function originOf(dir: string): Origin | undefined {
  const origin = JSON.parse(readText(fileIn(dir)) ?? '{}');
  return origin.format === 1 ? origin : undefined;
}

function fileIn(dir: string): string {
  return join(dir, 'cli/dist/origin.json');
}
