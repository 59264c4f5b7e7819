import type { Context, Conversation, OperationHandlers, Passage } from '@claw/core';
import { ifSlow, knownAgent, plural } from '@claw/core/lib';
import { ownerConversation } from '@claw/core/lib/conversation';
import type { GuardedMemory } from './guarded-memory.ts';
import type manifest from './manifest.ts';
import { render } from './render.ts';

// Text that more entries hold is likely a slip.
/** @limit The entries that `claw memory forget` removes without `--yes`. */
const MAX_FORGOTTEN = 20;
const STILL_KEPT = `Memory search no longer finds it.
It is not removed from the history of conversations, earlier versions of standing files, or backups.
The current context keeps it until you send /new.`;

export default async function operations(
  ctx: Context<typeof manifest>,
  openGuarded: () => Promise<GuardedMemory>,
): Promise<OperationHandlers<typeof manifest>> {
  const host = ctx.use('host');
  const history = ctx.use('history');
  const guarded = await openGuarded();

  function findConversation({
    agent,
    conversation: id,
  }: {
    agent: string;
    conversation?: string;
  }): Conversation {
    if (id === undefined) return history.open(ownerConversation(knownAgent(host, agent)));
    const conversation = history.conversation(id);
    if (!conversation) throw new Error(`There is no conversation "${id}". See \`claw history list\`.`);
    if (conversation.kind === 'subagent') throw new Error('A subagent has no memory.');
    return conversation;
  }

  function redact(passages: Passage[]): Passage[] {
    return passages.map((passage) => ({ ...passage, text: host.redact(passage.text) }));
  }

  return {
    'memory search': {
      run: (input, { warn }) =>
        ifSlow(warn, 'Indexing what is new', async () =>
          redact(await guarded.search(findConversation(input), input.query, input.limit)),
        ),
      show: (found) => render(found) || 'Nothing found.',
    },
    'memory show': {
      run: async (input) => redact(await ctx.use('memory').show(findConversation(input))),
      show: (shown) => render(shown) || 'Nothing is remembered yet.',
    },
    'memory forget': {
      async run(input, { assumeYes }) {
        const text = input.text.trim();
        if (!text) throw new Error('Give the text to forget.');
        return redact(
          await guarded.forget(findConversation(input), text, assumeYes ? Infinity : MAX_FORGOTTEN),
        );
      },
      show(gone) {
        if (gone.length === 0) return 'Nothing holds that text. `claw memory search` finds the exact words.';
        return `${render(gone)}\n\nForgot ${plural(gone.length, 'passage')}. ${STILL_KEPT}`;
      },
    },
  };
}
