import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { DAY_MS, HOUR_MS, MINUTE_MS, plural } from '@claw/core/lib';
import { INSTALL_DIR } from '../../src/install.ts';
import { byName, NOTICE, table } from './markdown.ts';

const SOURCES = '{core,cli/src,registry,plugins/*/*/src,skills/{lib,*/src}}/**/*.ts';
const MARKED_LIMIT = /\/\*\* @limit (.+) \*\/\n(?:export )?const (\w+) = ([^;]+);/g;

/** By the ending of a constant's name, each with the largest unit first. */
const UNITS: Record<string, Record<string, number>> = {
  MS: { day: DAY_MS, hour: HOUR_MS, minute: MINUTE_MS, second: 1000, millisecond: 1 },
  SECONDS: { hour: 3600, minute: 60, second: 1 },
  BYTES: { GiB: 2 ** 30, MiB: 2 ** 20, KiB: 1024, MB: 1_000_000, byte: 1 },
  MIB: { GiB: 1024, MiB: 1 },
  CHARS: { character: 1 },
};

function describeAmount(name: string, amount: number): string {
  const units = Object.entries(UNITS[name.split('_').at(-1)!] ?? {});
  const [unit, size = 1] = units.find(([, each]) => amount % each === 0) ?? [];
  const count = amount / size;
  const word = unit?.endsWith('B') ? unit : unit && plural(count, unit).replace(/^\S+ /, '');
  return [name.startsWith('MIN_') && 'at least', count.toLocaleString('en'), word].filter(Boolean).join(' ');
}

function limitsIn(file: string): string[][] {
  const source = readFileSync(join(INSTALL_DIR, file), 'utf8');
  const limits = Array.from(source.matchAll(MARKED_LIMIT));
  if (limits.length !== source.split('@limit').length - 1)
    throw new Error(`${file}: each @limit must be one line, directly above its constant.`);
  return limits.map(([, description, name, expression]) => {
    const amount: number = runInNewContext(expression!, { MINUTE_MS, HOUR_MS, DAY_MS }, { filename: file });
    return [description!.replace(/\.$/, ''), describeAmount(name!, amount)];
  });
}

/** A plugin's id, or else the top-level folder. */
function packageOf(file: string): string {
  const [top, , plugin] = file.split('/');
  return top === 'plugins' ? plugin! : top!;
}

/** Lists each constant that the source marks with `@limit`. */
export function limitsPage(): string[] {
  const files = globSync(SOURCES, { cwd: INSTALL_DIR, exclude: ['**/node_modules', '**/test'] }).toSorted();
  const sections = byName([...Map.groupBy(files, packageOf)]).flatMap(([name, itsFiles]) => {
    const rows = itsFiles.flatMap(limitsIn);
    return rows.length > 0 ? [`## ${name}`, table(['What', 'Limit'], rows)] : [];
  });
  const introduction =
    'These limits are fixed, and are listed by the part of claw that holds them. Those that you can change are [settings](settings.md).';
  return ['# Limits', NOTICE, introduction, ...sections];
}
