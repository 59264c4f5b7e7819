import type { Context } from '@claw/core';
import type manifest from './manifest.ts';
import type { Overviews } from './overview.ts';
import type { SkillRecords } from './records.ts';

export type Ctx = Context<typeof manifest>;

/** What the plugin's lazily imported code works with. */
export interface SkillsState {
  ctx: Ctx;
  records: SkillRecords;
  overviews: Overviews;
}
