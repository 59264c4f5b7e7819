// The model and the reasoning level of a conversation: its agent's, or what a command has put in their place.
import type { CommandReply, Context, Conversation, Thinking, Turn } from '@claw/core';
import { forAgent, messageOf, nearest } from '@claw/core/lib';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

const MAX_OFFERED_MODELS = 8;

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
export function modelChain(ctx: Ctx, conversation: Conversation): string[] {
  const { id, agent, profile } = conversation;
  // The heartbeat is the work that leaves no history.
  if (conversation.kind === 'task' && conversation.scratch)
    return lightChain(ctx, agent, ctx.use('models').chain(agent));
  const chosen = ctx
    .use('store')
    .get<{ model: string }>('SELECT model FROM agent_models WHERE conversation = ?', id);
  return ctx.use('models').chain(agent, profile?.model ?? chosen?.model);
}

/** For routine work: the cheaper model, if there is one, ahead of the usual ones. */
export function lightChain(ctx: Ctx, agent: string, usual: string[]): string[] {
  const { lightModel } = forAgent(ctx.config, agent);
  return lightModel ? [...new Set([lightModel, ...usual])] : usual;
}

/** How much of a model's window a context may fill. A `contextWindow` that the owner has set counts in full. */
export async function workingWindow(ctx: Ctx, { agent }: Conversation, model: string): Promise<number> {
  const window = await ctx.use('models').window(model);
  const isChosen = ctx.use('host').configured(`providers.${model.split('/')[0]}.contextWindow`);
  return isChosen ? window : Math.min(window, forAgent(ctx.config, agent).maxContextTokens);
}

/** The conversation's reasoning level, or else its agent's. */
export function thinkingLevel(ctx: Ctx, { id, agent }: Conversation): Thinking | undefined {
  const chosen = ctx
    .use('store')
    .get<{ level: Thinking }>('SELECT level FROM agent_thinking WHERE conversation = ?', id);
  return chosen?.level ?? forAgent(ctx.config, agent).thinking;
}

/** `/model`. With no name, it offers what the providers list. A name that they do not list has to answer first. */
export async function chooseModel(
  ctx: Ctx,
  { conversation, signal }: Turn,
  model: string,
): Promise<CommandReply> {
  const [store, models] = [ctx.use('store'), ctx.use('models')];
  if (model.toLowerCase() === 'default') {
    store.run('DELETE FROM agent_models WHERE conversation = ?', conversation.id);
  } else if (model) {
    models.check(model);
    const listed = await models.list();
    if (!listed.includes(model)) {
      await models.tryOut(model, signal).catch((cause: unknown) => {
        const hint = listed.length > 0 ? ` The nearest on offer is \`${nearest(model, listed)}\`.` : '';
        throw new Error(`The model was not changed, since ${messageOf(cause)}${hint}`, { cause });
      });
    }
    store.run('INSERT OR REPLACE INTO agent_models VALUES (?, ?)', conversation.id, model);
  }
  const chain = modelChain(ctx, conversation);
  if (chain.length === 0) return NO_MODEL;
  const text = `The model is ${chain.map((name) => `\`${name}\``).join(', then ')}.`;
  const others = model ? [] : (await models.list()).filter((name) => name !== chain[0]);
  if (others.length === 0) return text;

  const offered = others.slice(0, MAX_OFFERED_MODELS);
  const rest = others.length > offered.length ? ` \`/model list\` has all ${others.length + 1}.` : '';
  return {
    text: `${text}\n\n${offered.map((name) => `- \`${name}\``).join('\n')}\n\n\`/model NAME\` picks one for this conversation, and \`/model set NAME\` for all.${rest}`,
    buttons: offered
      .map((name) => ({ label: name, reply: `/model ${name}` }))
      .filter(({ reply }) => Buffer.byteLength(reply) <= 64),
  };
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
