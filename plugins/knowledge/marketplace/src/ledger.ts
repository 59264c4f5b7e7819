import type { Context } from '@claw/core';
import type { SkillRequest } from '@claw/skills';
import type manifest from './manifest.ts';

/** What an installer asks of the skills service, which runs only in the process that holds the home. */
export type Request =
  | { action: 'inspect'; folder: string }
  | { action: 'admit'; folder: string; accepted: SkillRequest; publisher?: string }
  | { action: 'forget'; folder: string }
  | { action: 'names' | 'refresh' };

export type Ledger = <Answer>(request: Request) => Promise<Answer>;

export async function ledger(ctx: Context<typeof manifest>, request: Request): Promise<unknown> {
  const skills = await ctx.find('skills');
  if (!skills) throw new Error('no plugin provides skills. Run `claw plugin enable skills`');
  switch (request.action) {
    case 'inspect':
      return skills.requested(request.folder);
    case 'admit': {
      const { folder, accepted, publisher } = request;
      skills.accept(folder, accepted);
      return publisher && skills.recordPublisher(folder, { publisher, digest: accepted.digest });
    }
    case 'forget':
      return skills.forget(request.folder);
    case 'names':
      return (await skills.list('main')).map(({ name }) => name);
    case 'refresh':
      return skills.refresh();
  }
}
