import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { clip, plural } from '@claw/core/lib';
import { createPatch, OMIT_HEADERS } from 'diff';
import type { FileChange, DeployPlan } from './plan.ts';

const MAX_DIFF_LINES = 60;
const MAX_ADDED_SHOWN = 20;

/** What the deploy would do, with a diff of each file that it would replace. */
export function preview(plan: DeployPlan): string[] {
  const { changes, seeds, codeChanges, deployment, previous } = plan;
  const all = [...changes, ...codeChanges];
  const added = all.filter(({ before }) => !before).map(({ path }) => `  add     ${path}`);
  const more = added.length - MAX_ADDED_SHOWN;
  const moved = previous && previous.deployment.source !== deployment.source;
  return [
    ...added.slice(0, MAX_ADDED_SHOWN),
    ...(more > 0 ? [`  add     ${plural(more, 'more file')}`] : []),
    ...seeds.map(({ path }) => `  seed    ${path}`),
    ...describeUnapplied(plan),
    ...all.filter(({ before }) => before).flatMap(describe),
    ...(moved ? [`  It was last deployed from another folder, ${previous.deployment.source}.`] : []),
  ];
}

function describeUnapplied({ unapplied, seeds, deployment }: DeployPlan): string[] {
  const kept = [...unapplied].filter(([path]) => !seeds.some((seed) => seed.path === path));
  return kept.map(
    ([path, lines]) =>
      `  keep    ${path}: the live copy is the agent's, and lacks ${plural(lines, 'line')} of the source's. To apply that, edit ${join(deployment.workspace, path)}`,
  );
}

/** Whether it would take anything away, or give the agent a folder that it does not have. */
export function needsConsent({ changes, codeChanges, adopts }: DeployPlan): boolean {
  return adopts || [...changes, ...codeChanges].some(({ before }) => before);
}

function describe({ path, before, after, drifted }: FileChange): string[] {
  const title = `  ${after ? 'update' : 'remove'}  ${path}${drifted ? ' (changed since the last deploy)' : ''}`;
  return [title, ...(after ? diff(before!, after) : []).map((line) => `    ${line}`)];
}

function diff(before: Buffer, after: Buffer): string[] {
  const options = { headerOptions: OMIT_HEADERS, context: 2, maxEditLength: 1000 };
  const patch =
    isUtf8(before) && isUtf8(after) && createPatch('', before.toString(), after.toString(), '', '', options);
  if (!patch) return [`${plural(before.length, 'byte')} become ${after.length}.`];
  const lines = patch.trimEnd().split('\n');
  const rest =
    lines.length > MAX_DIFF_LINES ? [`and ${plural(lines.length - MAX_DIFF_LINES, 'more line')}`] : [];
  // The agent may have written these lines, and a terminal obeys control characters.
  const shown = lines
    .slice(0, MAX_DIFF_LINES)
    .map((line) => clip(line, 300).replaceAll(/[^\P{Cc}\t]/gu, '\uFFFD'));
  return [...shown, ...rest];
}
