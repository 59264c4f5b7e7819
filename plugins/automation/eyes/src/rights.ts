import type { Conversation, History, Policy, Rights } from '@claw/core';
import { ownerConversation } from '@claw/core/lib/conversation';
import { hostCovers } from '@claw/core/lib/rights';
import { destinationOf } from '@claw/core/lib/network';
import type { Source, Watch } from './types.ts';

/** Each watch has a conversation of its own with an agent, so that what it sees stays out of the owner's. */
export function conversationOf(history: History, { id, definition }: Watch, agent: string): Conversation {
  return history.open({
    id: `${agent}/eyes/${definition.name}-${id}`,
    agent,
    audience: 'private',
    kind: 'task',
    parent: ownerConversation(agent).id,
  });
}

/** What both the maker had when it started the watch, and the agent has now for good. */
export function rightsOf(
  watch: Watch,
  { history, policy }: { history: History; policy: Policy },
): Promise<Rights> {
  const { agent, limits } = watch.maker!;
  const conversation = conversationOf(history, watch, agent);
  const input = {
    kind: 'message' as const,
    id: watch.id,
    conversation: conversation.id,
    origin: 'external',
    text: '',
    limits,
  } as const;
  return policy.rights({ conversation, inputs: [input], origin: input.origin });
}

/** The folder or host of a source, if these rights lack it. Addresses are checked when they are resolved. */
export function lacking(source: Source, rights: Rights, policy: Policy): string | undefined {
  if (source.type === 'schedule') return undefined;
  if (source.type === 'file') return policy.readable(rights, source.root) ? undefined : source.root;
  const url = new URL(source.url);
  const { name, port } = destinationOf(url);
  return [...rights.hosts, ...rights.readHosts].some((granted) => hostCovers(granted, `${name}:${port}`))
    ? undefined
    : url.host;
}
