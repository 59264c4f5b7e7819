// What the model and the owner are told of the things that were disabled.
import { basename } from 'node:path';
import { fenced, oneLine } from '@claw/core/lib';
import { fromBytePath } from '@claw/core/lib/system';
import type { DisabledFile } from './autorun-scan.ts';

const MAX_LISTED_FILES = 8;
/** Packages are often published with their author's editor files, which nobody misses. */
const IN_DEPENDENCY = /\/(node_modules|site-packages)\/(?!(.*\/)?\.git(\/|$))/;

export function isWorthReporting({ path, keys, problem }: DisabledFile): boolean {
  return !!keys || !!problem || !IN_DEPENDENCY.test(path);
}

export function describeForModel(disabled: DisabledFile[]): string {
  return `The owner's own programs would have run this or pushed to it, outside the sandbox, so it was disabled, and the owner was told how to enable it: ${listDisabled(disabled).join('; ')}. Do not put it back. If they want it, \`write\` or \`edit\` asks them.`;
}

export function describeForOwner(disabled: DisabledFile[]): string {
  const moved = disabled.some(({ keptAs }) => keptAs);
  const steps = [
    moved &&
      'give a file its old name back (and, if git tracks it, run `git update-index --no-skip-worktree FILE`)',
    disabled.some(({ keys }) => keys) && 'remove `# disabled by claw:` from before a line',
  ].filter(Boolean);
  return [
    'While a command of mine ran, something appeared that your own programs would run or push to, so I disabled it:',
    fenced(listDisabled(disabled).join('\n')),
    ...(steps.length > 0 ? [`Nothing was deleted. If you trust it, ${steps.join(', or ')}.`] : []),
  ].join('\n');
}

function listDisabled(disabled: DisabledFile[]): string[] {
  const sorted = disabled.toSorted((a, b) => Number(!a.problem) - Number(!b.problem));
  const rest = sorted.length - MAX_LISTED_FILES;
  return [...sorted.slice(0, MAX_LISTED_FILES).map(describe), ...(rest > 0 ? [`and ${rest} more`] : [])];
}

function describe({ path, keptAs, keys, restored, problem }: DisabledFile): string {
  if (problem) return `${shown(path)} COULD NOT BE DISABLED: ${oneLine(problem, 200)}`;
  if (keys) return `${shown(keys.join(', '))} in ${shown(path)}`;
  return `${shown(path)}, now ${shown(basename(keptAs!))}${restored ? ' (the earlier version is back)' : ''}`;
}

function shown(bytes: string): string {
  return oneLine(fromBytePath(bytes).replaceAll(/[\p{Cc}\p{Cf}]/gu, '?'), 300);
}
