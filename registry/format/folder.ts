import { mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { readText } from '@claw/core/lib';
import ignore from 'ignore';
import { Collector, type Files, modeOf, notAFile } from './files.ts';

const NEVER_PACKED = ['.*', 'node_modules', '__pycache__', '/*.tgz'];

/**
 * Reads a folder as it would be published: without dot-files, node_modules, earlier tarballs, and what its
 * .clawignore names. A skill with no .clawignore goes by its .gitignore; a plugin's would name its build.
 */
export async function readFolder(dir: string): Promise<Files> {
  const leftOut = ignore().add([...NEVER_PACKED, ...ownPatterns(dir)]);
  const collector = new Collector();

  async function walk(prefix: string): Promise<void> {
    for (const entry of readdirSync(join(dir, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (leftOut.ignores(entry.isDirectory() ? `${path}/` : path)) continue;
      const file = join(dir, path);
      if (entry.isDirectory()) await walk(`${path}/`);
      else if (entry.isFile()) await collector.add(path, statSync(file).size, () => readFileSync(file));
      else if (entry.isSymbolicLink()) collector.link(path, targetOf(file));
      else throw notAFile(path);
    }
  }
  await walk('');
  return collector.finish();
}

/** Relative to the link's folder, however it was written. */
function targetOf(link: string): string {
  return relative(dirname(link), resolve(dirname(link), readlinkSync(link)));
}

function ownPatterns(dir: string): string[] {
  const isSkill = readdirSync(dir).some((name) => name.toLowerCase() === 'skill.md');
  const text = readText(join(dir, '.clawignore')) ?? (isSkill ? readText(join(dir, '.gitignore')) : '');
  return text?.split('\n') ?? [];
}

export function writeFolder(dir: string, files: Files): void {
  for (const [path, data] of files) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), data, { mode: modeOf(data), flag: 'wx', flush: true });
  }
}
