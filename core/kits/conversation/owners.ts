import type { ConversationSpec, Turn } from '../../contracts/index.ts';

/** Whether a turn acts for the owner alone: in private, as no subagent, and on no outside system's word. */
export function isOwners({ conversation: { audience, kind }, origin }: Turn): boolean {
  return audience === 'private' && kind !== 'subagent' && (origin === 'owner' || origin === 'automatic');
}

/** The owner's one conversation with an agent, across all their channels. */
export function ownerConversation(agent: string): ConversationSpec {
  return { id: `${encodeURIComponent(agent.toWellFormed())}/owner`, agent, audience: 'private' };
}
