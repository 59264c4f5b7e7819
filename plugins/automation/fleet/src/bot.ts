// An agent's own Telegram bot is a channel in config.yaml, routed to that agent.
import { kindOf } from '@claw/core/lib';
import { channelOf } from './crons.ts';
import type { Declaration } from './schema.ts';
import type { Ctx } from './context.ts';
import type { Bot } from './installation.ts';

interface Account extends Bot {
  agent: string;
  apiRoot: unknown;
}

/** Throws if another agent has the account or its token. */
export function chooseBot(ctx: Ctx, { agent_id: id, telegram }: Declaration, former?: Bot): Bot | undefined {
  if (!telegram) return undefined;
  const [channel, tokenEnv] = [channelOf(telegram.account), telegram.bot_token_env];
  if (!kindOf(channel, ctx.list('channels')))
    throw new Error(
      'The manifest has a bot, and Telegram is off. Run `claw plugin enable channel-telegram`.',
    );

  const alike = accounts(ctx).filter((each) => each.channel === channel || each.tokenEnv === tokenEnv);
  const rival = alike.find(({ agent }) => agent !== id);
  if (rival) {
    throw new Error(
      `The channel ${rival.channel}, with ${rival.tokenEnv}, leads to the agent ${rival.agent}. Give ${id} an account and a token of its own, or run \`claw channel remove ${rival.channel}\`.`,
    );
  }
  // Two accounts with one token would take each other's messages, so one that the owner added is used as it is.
  const added = alike.find((each) => each.tokenEnv === tokenEnv && each.channel !== former?.channel);
  const kept = former?.tokenEnv === tokenEnv && former.channel === 'telegram' ? former : undefined;
  return { channel: (added ?? kept)?.channel ?? channel, tokenEnv };
}

export function isConnected(ctx: Ctx, id: string, { channel, tokenEnv }: Bot): boolean {
  return accounts(ctx).some(
    (each) => each.channel === channel && each.tokenEnv === tokenEnv && each.agent === id,
  );
}

/** Leaves config.yaml alone if it is right, since a change restarts the gateway's plugins. */
export function connectBot(ctx: Ctx, id: string, bot: Bot | undefined, former: Bot | undefined): void {
  const all = accounts(ctx);
  const changes: [string[], unknown][] = [];
  const retired = all.find(({ channel, agent }) => channel === former?.channel && agent === id);
  if (retired && retired.channel !== bot?.channel) changes.push([['channels', retired.channel], undefined]);
  if (bot && !isConnected(ctx, id, bot)) {
    const path = ['channels', bot.channel];
    changes.push([[...path, 'tokenEnv'], bot.tokenEnv], [[...path, 'agent'], id]);
    // Whoever has a Bot API server of their own means it for every bot.
    const isNew = !all.some(({ channel }) => channel === bot.channel);
    const usual = ctx.use('host').instance('channels', bot.channel, {}).settings.apiRoot;
    if (isNew && all[0] && all[0].apiRoot !== usual) changes.push([[...path, 'apiRoot'], all[0].apiRoot]);
  }
  if (changes.length > 0) ctx.use('host').configure(changes);
}

function accounts(ctx: Ctx): Account[] {
  const host = ctx.use('host');
  const names = host
    .instances('channels')
    .filter((name) => kindOf(name, ctx.list('channels'))?.name === 'telegram');
  return names.map(
    (channel) => ({ channel, agent: 'main', ...host.instance('channels', channel).settings }) as Account,
  );
}
