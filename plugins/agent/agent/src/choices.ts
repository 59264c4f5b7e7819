// The model and the reasoning level of a conversation: its agent's, or what a command has put in their place.
import type { Context, Conversation, Thinking } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

export const LEVELS = ['off', 'low', 'medium', 'high', 'max'] as const satisfies Thinking[];

export const MIGRATIONS = [
  'CREATE TABLE agent_models (conversation TEXT PRIMARY KEY, model TEXT NOT NULL) STRICT',
  'CREATE TABLE agent_thinking (conversation TEXT PRIMARY KEY, level TEXT NOT NULL) STRICT',
  `CREATE TABLE agent_waits (
     turn TEXT NOT NULL, call TEXT NOT NULL, action TEXT NOT NULL, midway INTEGER NOT NULL
   ) STRICT`,
];
export const NO_MODEL = 'No model is set up yet. Run `claw onboard` to add one.';

/** The conversation's model, then its fallbacks. */
export function modelChain(ctx: Ctx, { id, agent, profile }: Conversation): string[] {
  const chosen = ctx
    .use('store')
    .get<{ model: string }>('SELECT model FROM agent_models WHERE conversation = ?', id);
  return ctx.use('models').chain(agent, profile?.model ?? chosen?.model);
}

/** The conversation's reasoning level, or else its agent's. */
export function thinkingLevel(ctx: Ctx, { id, agent }: Conversation): Thinking | undefined {
  const chosen = ctx
    .use('store')
    .get<{ level: Thinking }>('SELECT level FROM agent_thinking WHERE conversation = ?', id);
  return chosen?.level ?? forAgent(ctx.config, agent).thinking;
}

/** `/model` */
export function chooseModel(ctx: Ctx, conversation: Conversation, model: string): string {
  const store = ctx.use('store');
  if (model.toLowerCase() === 'default') {
    store.run('DELETE FROM agent_models WHERE conversation = ?', conversation.id);
  } else if (model) {
    ctx.use('models').check(model);
    store.run('INSERT OR REPLACE INTO agent_models VALUES (?, ?)', conversation.id, model);
  }
  const chain = modelChain(ctx, conversation).map((name) => `\`${name}\``);
  return chain.length > 0 ? `The model is ${chain.join(', then ')}.` : NO_MODEL;
}

/** `/think` */
export function chooseThinking(ctx: Ctx, conversation: Conversation, text: string): string {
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
  const level = thinkingLevel(ctx, conversation);
  return level
    ? `The reasoning level is \`${level}\`, or the nearest that the model has.`
    : `The model decides how hard it reasons. Use /think with ${choices}.`;
}
