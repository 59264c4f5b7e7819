import type { Context } from '@claw/core';
import { Account, describeError } from './account.ts';
import { Cursor } from './cursor.ts';
import type manifest from './manifest.ts';
import { Poller } from './poller.ts';
import { Receiver } from './receiver.ts';
import { limits, Sender } from './sender.ts';

export default function start(ctx: Context<typeof manifest>): void {
  /** The name of the account that polls with each token. Two pollers would keep ending each other's polls. */
  const polling = new Map<string, string>();

  function open({ tokenEnv, apiRoot }: { tokenEnv: string; apiRoot: string }): Account {
    const token = ctx.secrets.get(tokenEnv)?.trim();
    if (token && /^\d+:[\w-]+$/.test(token)) return new Account(token, apiRoot);
    const problem = token ? 'is not a bot token, which looks like 123456:ABC-def' : 'is not set';
    throw new Error(`${tokenEnv} ${problem}. Get one from @BotFather, then run: claw secret set ${tokenEnv}`);
  }

  ctx.add('channels', 'telegram', {
    async verify(settings) {
      const { api } = open(settings);
      try {
        return `@${(await api.getMe()).username}`;
      } catch (error) {
        throw new Error(describeError(error));
      }
    },

    async connect(link) {
      const account = open(link.settings);
      const sender = new Sender(account.api, link);
      if (link.sendOnly) return { limits, send: (piece) => sender.send(piece), close: async () => {} };

      const other = polling.get(account.fingerprint);
      if (other) throw new Error(`The account "${other}" has the same bot token. Give each its own bot.`);
      polling.set(account.fingerprint, link.name);

      const cursor = new Cursor(link, account.fingerprint, ctx.log);
      const poller = new Poller(account, link, cursor, new Receiver(account, link, ctx.log));
      const stop = new AbortController();
      const running = poller.run(AbortSignal.any([stop.signal, ctx.signal]));
      const stopped = running.finally(() => polling.delete(account.fingerprint));
      ctx.spawn(`polling ${link.name}`, () => stopped);

      return {
        limits,
        send: (piece) => sender.send(piece),
        typing: (to) => sender.typing(to),
        draft: (to, turn, text) => sender.draft(to, turn, text),
        close: () => (stop.abort(), stopped),
      };
    },
  });
}
