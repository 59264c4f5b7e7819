// Splits a file that may run into the parts that are judged one by one.
import { hash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isInside } from '@claw/core/lib';
import { resolvePath, resolveStraightPath, tryStats } from './files.ts';
import { isPushAddress, parseGitSettings, type GitSetting, judgeSetting } from './git-settings.ts';
import { type AutorunKind, parseGitPointer } from './autorun.ts';

const COMMENT = '# disabled by claw: ';
const EXEC_STEP = /(?<=^|\n)[ \t\r]*(x|exec)\b[^\n]*/g;

export interface FilePart {
  /** The same wherever it says the same, so that the owner's own is known again after a move or a copy. */
  digest: string;
  harmless: boolean;
  /** Without it, the part is the whole file. */
  line?: GitSetting;
}

export interface FoundFile {
  path: string;
  /** The path by which programs reach it, which differs for a link. */
  entry: string;
  stats: Stats;
  text?: string;
}

export interface FileContext {
  /** Whether all that commands put at a path is inspected. */
  isInspected(this: void, path: string): boolean;
  /** The sandbox's own folder, where they also write. */
  standIns: string;
  /** The file was there before the commands that are running. */
  wasThere: boolean;
}

export function computeDigest(...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64').slice(0, 24);
}

export function splitIntoParts(found: FoundFile, kind: AutorunKind, surroundings: FileContext): FilePart[] {
  const { path, entry, stats, text } = found;
  if (text === undefined) {
    const version = stats.isDirectory() ? [] : [stats.size, stats.ctimeMs];
    return [{ digest: computeDigest(path, ...version), harmless: false }];
  }
  if (kind.is === 'pointer') return [judgeGitPointer(entry, text, surroundings)];
  if (kind.is === 'steps') {
    return Array.from(text.matchAll(EXEC_STEP), ({ 0: value, index }) => ({
      digest: computeDigest('step', value),
      harmless: false,
      line: { key: 'exec', value, start: index, end: index + value.length },
    }));
  }
  const settings = kind.is === 'settings' && parseGitSettings(text);
  if (settings) {
    // A new address would get the owner's next push, even if another repository has it already.
    return settings.map((line) =>
      isPushAddress(line)
        ? { digest: computeDigest(path, line.value), harmless: !surroundings.wasThere, line }
        : judgeGitSetting(line, kind, surroundings),
    );
  }
  const when = kind.is === 'program' ? kind.when : undefined;
  // What is harmless as an editor's file must not pass for the owner's as a hook.
  const digest = computeDigest(basename(path), when?.source, stats.mode & 0o100, text);
  return [{ digest, harmless: !!when && !when.test(text) }];
}

function judgeGitPointer(entry: string, text: string, { isInspected }: FileContext): FilePart {
  const [folder, name] = [dirname(entry), basename(entry)];
  const way = parseGitPointer(name, text);
  const target = resolveStraightPath(folder, way, isInspected);
  // Git makes a `commondir` only for a worktree, to a repository that a file tool would know for one.
  const usual =
    name === '.git' || (basename(dirname(folder)) === 'worktrees' && !!tryStats(`${target}/HEAD`));
  const harmless = usual && !!target && isInspected(target);
  return { digest: computeDigest(name, usual, target ?? [way, resolvePath(folder, way)]), harmless };
}

function judgeGitSetting(
  line: GitSetting,
  { git, worktree }: { git: string; worktree: string },
  { isInspected, standIns }: FileContext,
): FilePart {
  const verdict = judgeSetting(line);
  if (typeof verdict === 'boolean')
    return { digest: computeDigest(line.key, line.value), harmless: verdict, line };
  const isElsewhere = (path: string): boolean => !isInside(standIns, path) && !line.value.startsWith('~');
  const [from, way, isSafe] =
    'worktree' in verdict
      ? [git, verdict.worktree, isInspected]
      : [worktree, verdict.repository, isElsewhere];
  const target = resolveStraightPath(from, way, isSafe);
  const digest = computeDigest(line.key, target ?? [way, resolvePath(from, way)]);
  return { digest, harmless: !!target && isSafe(target), line };
}

/** Turns lines into comments. One that took the place of a setting in `earlier` gives that place back. */
export function commentOutLines(text: string, lines: GitSetting[], earlier = ''): string {
  const present = parseGitSettings(text) ?? [];
  const replaced = Map.groupBy(
    (parseGitSettings(earlier) ?? []).filter(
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
