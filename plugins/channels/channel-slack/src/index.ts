import type { Context } from '@claw/core';
import { Account } from './account.ts';
import type manifest from './manifest.ts';
import { Receiver } from './receiver.ts';
import { limits, Sender } from './sender.ts';

export default function start(ctx: Context<typeof manifest>): void {
  /** The name of the account that listens with each app token. Slack gives an event to only one of an app's sockets. */
  const listening = new Map<string, string>();

  ctx.add('channels', 'slack', {
    async verify(settings) {
      const account = new Account(settings, ctx.secrets);
      const bot = await account.identify();
      await account.tryAppToken();
      return bot.name;
    },

    async connect(link) {
      const account = new Account(link.settings, ctx.secrets);
      const bot = await account.identify();
      const sender = new Sender(account, bot.id);
      if (link.sendOnly) return { limits, send: (piece) => sender.send(piece), close: async () => {} };

      const other = listening.get(account.appToken);
      if (other) throw new Error(`The account "${other}" has the same app token. Give each its own app.`);

      const stop = new AbortController();
      const receiver = new Receiver(
        account,
        bot.id,
        link,
        ctx.log,
        AbortSignal.any([stop.signal, ctx.signal]),
      );
      listening.set(account.appToken, link.name);
      const stopped = receiver.run().finally(() => listening.delete(account.appToken));
      ctx.spawn(`listening to ${link.name}`, () => stopped);

      return {
        limits,
        send: (piece) => sender.send(piece),
        previews: sender,
        close: () => (stop.abort(), stopped),
      };
    },
  });
}
