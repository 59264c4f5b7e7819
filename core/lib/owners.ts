import type { Turn } from '../contracts/index.ts';

/** Whether a turn acts for the owner alone: in private, as no subagent, and on no outside system's word. */
export function isOwners({ conversation: { audience, frozen }, origin }: Turn): boolean {
  return audience === 'private' && !frozen && (origin === 'owner' || origin === 'automatic');
}
