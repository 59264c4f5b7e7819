import type { PanelBlock, PanelRequest, PanelRow } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { embeddingsOf } from '@claw/core/lib/system';
import { toPublicSkill, scan, search } from './scan.ts';
import type { SkillsState } from './state.ts';

const MAX_ROWS = 100;

export async function panel(
  state: SkillsState,
  { conversation, query }: PanelRequest,
): Promise<PanelBlock[]> {
  const all = await scan(state, conversation.agent);
  const shown = query
    ? await search(all, query, MAX_ROWS, await embeddingsOf(state.ctx))
    : all.slice(0, MAX_ROWS);
  const rows = shown.map(toPublicSkill).map(({ name, description, source, trusted, problem }): PanelRow => ({
    title: name,
    text: oneLine(description, 200),
    facts: problem ? [source, problem] : [source],
    badge: problem
      ? { text: 'unusable', tone: 'warn' }
      : trusted
        ? { text: 'trusted', tone: 'good' }
        : { text: 'confined' },
  }));
  const empty = query
    ? 'No installed skill matches.'
    : 'There are no skills. Make one with `claw skill new DIR`.';
  return [{ type: 'list', title: `${rows.length} of ${all.length} installed`, rows, empty }];
}
