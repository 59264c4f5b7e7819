import type { Context, Conversation, Turn } from '@claw/core';
import type manifest from './manifest.ts';
import { Room } from './room.ts';
import { Setting } from './setting.ts';
import { think } from './thinking.ts';
import { describeContext, describeUsage } from './usage.ts';

type Ctx = Context<typeof manifest>;

export const MIGRATIONS = [
  'CREATE TABLE agent_models (conversation TEXT PRIMARY KEY, model TEXT NOT NULL) STRICT',
  'CREATE TABLE agent_thinking (conversation TEXT PRIMARY KEY, level TEXT NOT NULL) STRICT',
];
export const NO_MODEL = 'No model is set up yet. Run `claw onboard` to add one.';

/** The conversation's model, then its fallbacks. */
export function chainFor(ctx: Ctx, { id, agent, frozen }: Conversation): string[] {
  const chosen = ctx
    .use('store')
    .get<{ model: string }>('SELECT model FROM agent_models WHERE conversation = ?', id);
  return ctx.use('models').chain(agent, frozen?.model ?? chosen?.model);
}

export async function settingFor(ctx: Ctx, turn: Turn, signal = turn.signal): Promise<Setting> {
  const chain = chainFor(ctx, turn.conversation);
  if (!chain[0]) throw new Error(NO_MODEL);
  return new Setting(ctx, turn, signal, { chain, window: await ctx.use('models').window(chain[0]) });
}

export function addCommands(ctx: Ctx): void {
  const store = ctx.use('store');
  const history = ctx.use('history');

  ctx.add('commands', 'model', (model, { conversation }) => {
    if (model.toLowerCase() === 'default') {
      store.run('DELETE FROM agent_models WHERE conversation = ?', conversation.id);
    } else if (model) {
      ctx.use('models').check(model);
      store.run('INSERT OR REPLACE INTO agent_models VALUES (?, ?)', conversation.id, model);
    }
    const chain = chainFor(ctx, conversation).map((name) => `\`${name}\``);
    return chain.length > 0 ? `The model is ${chain.join(', then ')}.` : NO_MODEL;
  });
  ctx.add('commands', 'think', (level, { conversation }) => think(ctx, conversation, level));
  ctx.add('commands', 'usage', (_, { conversation: { id } }) =>
    describeUsage([...history.recent(id, history.start(id))]),
  );
  ctx.add('commands', 'context', async (_, turn) => describeContext(await settingFor(ctx, turn)));
  ctx.add('commands', 'compact', async (_, turn) => new Room(await settingFor(ctx, turn)).compactNow());
}
