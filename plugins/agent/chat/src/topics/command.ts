import type { Content, History, Turn } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { listTopics } from './listing.ts';
import { topicAskedFor } from './routing.ts';
import { nameOf, type Topic, type Topics } from './topics.ts';

const MAX_OFFERED_TOPICS = 9;
const MAX_RECAP_CHARS = 300;

/** `/topic`. With a name, the message has taken its chat to that topic already. */
export function answerTopicCommand(topics: Topics, history: History, turn: Turn): Content {
  const current = topics.of(turn.conversation);
  if (!current) throw new Error('This conversation is no topic. Topics are for your own chat with an agent.');
  return topicAskedFor(turn.inputs[0]!.text)
    ? { text: describeArrival(history, current, turn) }
    : offerTopics(topics, history, current);
}

function describeArrival(history: History, topic: Topic, { conversation: { id } }: Turn): string {
  const said = Iterator.from(history.recent(id, history.start(id)))
    .map(({ message }) => message)
    .filter(({ role, text }) => role !== 'tool' && text !== '')
    .take(2)
    .map(({ role, text }) => `> ${role === 'user' ? 'You' : 'Me'}: ${oneLine(text, MAX_RECAP_CHARS)}`)
    .toArray();
  if (topic.name === null) return 'Started a topic. Your first message gives it a title.';
  return [`Now in the topic "${topic.name}".`, ...said.toReversed()].join('\n\n');
}

function offerTopics(topics: Topics, history: History, current: Topic): Content {
  const others = listTopics(topics, history, current.agent).filter(
    ({ number, archived }) => !archived && number !== current.number,
  );
  const offered = others.slice(0, MAX_OFFERED_TOPICS - 1);
  const rest = others.length > offered.length ? ' `/topic list` has them all.' : '';
  return {
    text: [
      `This is the topic "${nameOf(current)}".`,
      offered.map(({ number, name }) => `- \`#${number}\` ${name}`).join('\n'),
      `\`/topic NAME\` goes to a topic, or starts one.${rest}`,
    ]
      .filter(Boolean)
      .join('\n\n'),
    buttons: [
      ...offered.map(({ number, name }) => ({ label: name, reply: `/topic #${number}` })),
      { label: 'New topic', reply: '/topic new' },
    ],
  };
}
