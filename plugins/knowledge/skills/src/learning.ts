import { join } from 'node:path';
import type { Call, ToolResult } from '@claw/core';
import { checkSkill, reviseSkill, skillName } from '@claw/core/lib/skill';
import { similarity } from '@claw/core/lib/text';
import { lineOf } from './catalogue.ts';
import { workspaceRoot } from './discover.ts';
import { type ScannedSkill, scan } from './scan.ts';
import type { SkillsState } from './state.ts';

/** Two skills that share this much of their names' and descriptions' terms are likely to do one job. */
const ALIKE = 0.5;
const MAX_SHOWN = 5;

export interface NewSkill {
  name: string;
  description: string;
  instructions: string;
  differentFrom?: string[];
}

/** The `save_skill` tool. The policy keeps the earlier version, and asks the owner where it must. */
export async function saveSkill(
  state: SkillsState,
  skill: NewSkill,
  call: Call,
): Promise<string | ToolResult> {
  const { agent, audience, kind } = call.turn.conversation;
  if (kind === 'subagent' || audience === 'shared')
    throw new Error("Skills are saved only in the owner's own conversation.");
  const name = skillName(skill.name);
  const description = skill.description.replaceAll(/\s+/g, ' ').trim();
  const content = { name, description, body: skill.instructions };
  const [flaw] = checkSkill(reviseSkill('', content), name).filter(({ severity }) => severity === 'error');
  if (flaw || skill.instructions.trim() === '')
    throw new Error(`Nothing was saved. ${flaw?.message ?? 'It has no instructions.'}`);

  const entries = await scan(state, agent);
  const own = entries.find(
    (entry) => entry.source === 'workspace' && entry.trustedRoot && entry.parsed?.name === name,
  );
  const refusal = own ? undefined : refuseDuplicate(entries, { ...skill, name });
  if (refusal) return refusal;

  const file = own?.found.file ?? join(workspaceRoot(state.ctx, agent), name, 'SKILL.md');
  const path = await state.ctx.use('policy').write(call, file, (before = '') => reviseSkill(before, content));
  await scan(state, agent);
  return own ? `Updated ${path}. The earlier version is kept.` : `Saved ${path}. It is ready to use.`;
}

function refuseDuplicate(
  entries: ScannedSkill[],
  { name, description, differentFrom = [] }: NewSkill,
): ToolResult | undefined {
  const likeness = ({ parsed }: ScannedSkill): number =>
    parsed!.name === name
      ? 1
      : similarity(`${name} ${description}`, `${parsed!.name} ${parsed!.description}`);
  const alike = entries
    .filter((entry) => entry.parsed && !differentFrom.includes(entry.name) && likeness(entry) >= ALIKE)
    .toSorted((a, b) => likeness(b) - likeness(a))
    .slice(0, MAX_SHOWN);
  if (alike.length === 0) return undefined;
  const text =
    `Nothing was saved, since these skills are much like it:\n${alike.map(lineOf).join('\n')}\n` +
    'Use one of them, or load it and save an improved version under its name. ' +
    'If yours does another job, save again with their names in `differentFrom`.';
  return { text, failed: true, untrusted: alike.some(({ trusted }) => !trusted) };
}
