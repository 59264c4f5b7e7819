import type { Context, OperationCaller, OperationHandlers } from '@claw/core';
import { knownAgent } from '@claw/core/lib';
import { table } from '@claw/core/lib/operations';
import type manifest from '../manifest.ts';
import { type ListedTopic, listTopics } from './listing.ts';
import { isMain, nameOf, type Topic, type Topics } from './topics.ts';

/** @limit The newest matching messages that a search of topics looks at. */
const MAX_SEARCHED_HITS = 2000;

type TopicOperations = Pick<
  OperationHandlers<typeof manifest>,
  'topic list' | 'topic search' | 'topic rename' | 'topic archive' | 'topic delete'
>;

export function topicOperations(ctx: Context<typeof manifest>, topics: Topics): TopicOperations {
  const history = ctx.use('history');
  const list = (agent: string): ListedTopic[] =>
    listTopics(topics, history, knownAgent(ctx.use('host'), agent));

  /** Without a name, the topic that the caller is in. */
  function changeable(agent: string, name: string | undefined, { conversation }: OperationCaller): Topic {
    const topic = name
      ? topics.get(knownAgent(ctx.use('host'), agent), name)
      : conversation && topics.of(conversation);
    if (!topic) throw new Error('Name the topic. `claw topic list` shows them.');
    if (isMain(topic)) throw new Error('The topic "main" stays as it is. `/new` gives it a fresh context.');
    return topic;
  }

  async function search(agent: string, words: string, caller: OperationCaller): Promise<ListedTopic[]> {
    const { data: hits } = await ctx
      .use('operations')
      .call<{ id: number; conversation: string }[]>(
        'history search',
        { words, limit: MAX_SEARCHED_HITS },
        caller,
      );
    const left = topics.all(agent).filter(({ left_in }) => left_in !== null);
    const found = new Set(
      hits.map(
        ({ id, conversation }) =>
          (
            left.find(({ left_in, left_until }) => left_in === conversation && id <= left_until!) ??
            topics.of({ id: conversation, agent })
          )?.number,
      ),
    );
    const wanted = words.toLowerCase().split(/\s+/);
    return list(agent).filter(
      ({ number, name }) => found.has(number) || wanted.every((word) => name.toLowerCase().includes(word)),
    );
  }

  async function erase(topic: Topic): Promise<void> {
    const { id } = history.open(topics.open(topic));
    if (ctx.use('inbox').unfinished(id).length > 0)
      throw new Error(`"${nameOf(topic)}" has work under way. Let that end first, or stop it with /stop.`);
    // What `/new` left behind there is listed as other topics, which stay.
    for (const left of topics.all(topic.agent).filter(({ left_in }) => left_in === id)) topics.open(left);
    topics.archive(topic);
    await ctx.emit('stop', { conversation: id, onlyThere: true });
    await history.erase(id);
    topics.remove(topic);
  }

  return {
    'topic list': {
      run: ({ agent, archived = false }) => list(agent).filter((topic) => topic.archived === archived),
      show: (listed) => showTopics(listed, 'No topic is archived.'),
    },
    'topic search': {
      run: ({ agent, words }, caller) => search(agent, words, caller),
      show: (listed) => showTopics(listed, 'No topic holds all of those words.'),
    },
    'topic rename'({ agent, topic: given, name }, caller) {
      const topic = changeable(agent, given, caller);
      return `"${nameOf(topic)}" is now "${topics.rename(topic, ctx.use('host').redact(name))}".`;
    },
    'topic archive'({ agent, topic: given }, caller) {
      const topic = changeable(agent, given, caller);
      topics.archive(topic);
      return `Archived "${nameOf(topic)}". A chat that was in it is back in "main", and \`/topic #${topic.number}\` resumes it.`;
    },
    async 'topic delete'({ agent, topic: given }, caller) {
      const topic = changeable(agent, given, caller);
      await caller.confirm(
        `Delete the topic "${nameOf(topic)}", with its messages and attachments, for good.`,
      );
      await erase(topic);
      return `Deleted "${nameOf(topic)}". What the agent saved to its memory and workspace stays.`;
    },
  };
}

function showTopics(listed: ListedTopic[], empty: string): string {
  return table(listed, {
    empty,
    header: ['', 'TOPIC', 'LAST MESSAGE'],
    row: ({ number, name, lastAt }) => [`#${number}`, name, lastAt?.slice(0, 10) ?? '-'],
  });
}
