import type { History } from '@claw/core';
import { conversationOf, type Topic, type Topics } from './topics.ts';

export interface ListedTopic {
  /** It stands for the name as `#3`. */
  number: number;
  name: string;
  /** Where its messages are, for `claw history`. */
  conversation: string;
  /** When the last message was stored. */
  lastAt?: string;
  archived: boolean;
}

/** `main`, then the most recent first. A topic that has neither a name nor a message is left out. */
export function listTopics(topics: Topics, history: History, agent: string): ListedTopic[] {
  const [main, ...others] = topics
    .all(agent)
    .filter(({ name }) => name !== null)
    .map((topic) => describeTopic(history, topic));
  const timeOf = ({ lastAt }: ListedTopic): number => (lastAt ? Date.parse(lastAt) : Date.now());
  return [main!, ...others.toSorted((a, b) => timeOf(b) - timeOf(a) || b.number - a.number)];
}

function describeTopic(history: History, topic: Topic): ListedTopic {
  const conversation = topic.left_in ?? conversationOf(topic).id;
  const [last] = history.recent(
    conversation,
    0,
    topic.left_until === null ? undefined : topic.left_until + 1,
  );
  const lastAt = last && new Date(last.at).toISOString();
  return { number: topic.number, name: topic.name!, conversation, lastAt, archived: !!topic.archived };
}
