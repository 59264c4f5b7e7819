// Splits a file that may run into the parts that are judged one by one.
import { hash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isInside } from '@claw/core/lib';
import { follow, followStraight, statsOf } from './disk.ts';
import { isPushAddress, parseSettings, type Setting, verdictOn } from './git-settings.ts';
import { type Kind, wayIn } from './self-running.ts';

const COMMENT = '# disabled by claw: ';
const EXEC_STEP = /(?<=^|\n)[ \t\r]*(x|exec)\b[^\n]*/g;

export interface Claim {
  /** The same wherever it says the same, so that the owner's own is known again after a move or a copy. */
  digest: string;
  harmless: boolean;
  /** Without it, the claim is the whole file. */
  line?: Setting;
}

export interface Found {
  path: string;
  /** The path by which programs reach it, which differs for a link. */
  entry: string;
  stats: Stats;
  text?: string;
}

export interface Surroundings {
  /** Whether all that commands put at a path is inspected. */
  isInspected(this: void, path: string): boolean;
  /** The sandbox's own folder, where they also write. */
  standIns: string;
  /** The file was there before the commands that are running. */
  wasThere: boolean;
}

export function digestOf(...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64').slice(0, 24);
}

export function claimsOf(found: Found, kind: Kind, surroundings: Surroundings): Claim[] {
  const { path, entry, stats, text } = found;
  if (text === undefined) {
    const version = stats.isDirectory() ? [] : [stats.size, stats.ctimeMs];
    return [{ digest: digestOf(path, ...version), harmless: false }];
  }
  if (kind.is === 'pointer') return [claimOfPointer(entry, text, surroundings)];
  if (kind.is === 'steps') {
    return Array.from(text.matchAll(EXEC_STEP), ({ 0: value, index }) => ({
      digest: digestOf('step', value),
      harmless: false,
      line: { key: 'exec', value, start: index, end: index + value.length },
    }));
  }
  const settings = kind.is === 'settings' && parseSettings(text);
  if (settings) {
    // A new address would get the owner's next push, even if another repository has it already.
    return settings.map((line) =>
      isPushAddress(line)
        ? { digest: digestOf(path, line.value), harmless: !surroundings.wasThere, line }
        : claimOfSetting(line, kind, surroundings),
    );
  }
  const when = kind.is === 'program' ? kind.when : undefined;
  // What is harmless as an editor's file must not pass for the owner's as a hook.
  const digest = digestOf(basename(path), when?.source, stats.mode & 0o100, text);
  return [{ digest, harmless: !!when && !when.test(text) }];
}

function claimOfPointer(entry: string, text: string, { isInspected }: Surroundings): Claim {
  const [folder, name] = [dirname(entry), basename(entry)];
  const way = wayIn(name, text);
  const target = followStraight(folder, way, isInspected);
  // Git makes a `commondir` only for a worktree, to a repository that a file tool would know for one.
  const usual = name === '.git' || (basename(dirname(folder)) === 'worktrees' && !!statsOf(`${target}/HEAD`));
  const harmless = usual && !!target && isInspected(target);
  return { digest: digestOf(name, usual, target ?? [way, follow(folder, way)]), harmless };
}

function claimOfSetting(
  line: Setting,
  { git, worktree }: { git: string; worktree: string },
  { isInspected, standIns }: Surroundings,
): Claim {
  const verdict = verdictOn(line);
  if (typeof verdict === 'boolean')
    return { digest: digestOf(line.key, line.value), harmless: verdict, line };
  const isElsewhere = (path: string): boolean => !isInside(standIns, path) && !line.value.startsWith('~');
  const [from, way, isSafe] =
    'worktree' in verdict
      ? [git, verdict.worktree, isInspected]
      : [worktree, verdict.repository, isElsewhere];
  const target = followStraight(from, way, isSafe);
  const digest = digestOf(line.key, target ?? [way, follow(from, way)]);
  return { digest, harmless: !!target && isSafe(target), line };
}

/** Turns lines into comments. One that took the place of a setting in `earlier` gives that place back. */
export function withoutLines(text: string, lines: Setting[], earlier = ''): string {
  const present = parseSettings(text) ?? [];
  const replaced = Map.groupBy(
    (parseSettings(earlier) ?? []).filter(
      ({ key, value }) => !present.some((other) => other.key === key && other.value === value),
    ),
    ({ key }) => key,
  );
  let [result, at] = ['', 0];
  for (const { key, start, end } of lines) {
    const own = (replaced.get(key) ?? [])
      .splice(0)
      .map((each) => `\n\t${earlier.slice(each.start, each.end)}`);
    const comment = COMMENT + text.slice(start, end).replaceAll('\n', `\n${COMMENT}`);
    result += text.slice(at, start) + comment + own.join('');
    at = end;
  }
  return result + text.slice(at);
}
