import type { Context } from '@claw/core';
import { Api, describeError } from './api.ts';
import { Gateway } from './gateway.ts';
import type manifest from './manifest.ts';
import { Receiver } from './receiver.ts';
import { limits, Sender } from './sender.ts';

export default function start(ctx: Context<typeof manifest>): void {
  /** The name of the account that uses each token. Two would both answer every message. */
  const users = new Map<string, string>();

  function open({ tokenEnv, apiRoot }: { tokenEnv: string; apiRoot: string }): Api {
    const token = ctx.secrets
      .get(tokenEnv)
      ?.trim()
      .replace(/^Bot\s+/i, '');
    if (token && /^[\w-]+\.[\w-]+\.[\w-]+$/.test(token)) return new Api(token, apiRoot);
    const problem = token ? 'is not a bot token, which has three parts with dots between' : 'is not set';
    throw new Error(
      `${tokenEnv} ${problem}. Get one under Bot in Discord's developer portal, then run: claw secret set ${tokenEnv}`,
    );
  }

  ctx.add('channels', 'discord', {
    async verify(settings) {
      const me = await open(settings).me().catch(explain);
      return `@${me.username}`;
    },

    async connect(link) {
      const api = open(link.settings);
      const me = await api.me().catch(explain);
      const sender = new Sender(api, link, me.id);
      const sending = { limits, deduplicates: true, send: sender.send.bind(sender) };
      if (link.sendOnly) return { ...sending, close: async () => {} };

      const other = users.get(api.token);
      if (other) throw new Error(`The account "${other}" has the same bot token. Give each its own bot.`);
      users.set(api.token, link.name);

      const stop = new AbortController();
      const signal = AbortSignal.any([stop.signal, ctx.signal]);
      const receiver = new Receiver({ api, link, me, signal, log: ctx.log });
      const stopped = new Gateway(api, receiver, signal).run().finally(() => users.delete(api.token));
      ctx.spawn(`receiving ${link.name}`, () => stopped);

      return {
        ...sending,
        previews: sender.previews,
        typing: (to) => sender.typing(to),
        close: () => (stop.abort(), stopped),
      };
    },
  });
}

function explain(error: unknown): never {
  throw new Error(describeError(error));
}
