import type { Context, Conversation, Thinking } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

export const LEVELS = ['off', 'low', 'medium', 'high', 'max'] as const satisfies Thinking[];

/** The conversation's reasoning level, or else its agent's. */
export function thinkingFor(ctx: Ctx, { id, agent }: Conversation): Thinking | undefined {
  const chosen = ctx
    .use('store')
    .get<{ level: Thinking }>('SELECT level FROM agent_thinking WHERE conversation = ?', id);
  return chosen?.level ?? forAgent(ctx.config, agent).thinking;
}

/** `/think` */
export function think(ctx: Ctx, conversation: Conversation, text: string): string {
  const store = ctx.use('store');
  const asked = text.toLowerCase();
  const choices = `${LEVELS.join(', ')} or default`;
  if (asked === 'default') {
    store.run('DELETE FROM agent_thinking WHERE conversation = ?', conversation.id);
  } else if (LEVELS.some((level) => level === asked)) {
    store.run('INSERT OR REPLACE INTO agent_thinking VALUES (?, ?)', conversation.id, asked);
  } else if (asked) {
    throw new Error(`That is not a reasoning level. Use /think with ${choices}.`);
  }
  const level = thinkingFor(ctx, conversation);
  return level
    ? `The reasoning level is \`${level}\`, or the nearest that the model has.`
    : `The model decides how hard it reasons. Use /think with ${choices}.`;
}
