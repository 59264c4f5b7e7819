import { join } from 'node:path';
import type { Channel, Context } from '@claw/core';
import { login } from './login.ts';
import type manifest from './manifest.ts';
import { limits, send } from './sender.ts';
import { notLinked, Reconnector } from './reconnector.ts';
import { hideSessionKeys, type Network, type Settings } from './socket.ts';
import { DeviceStore } from './device-store.ts';

const BACKLOG_NOTICE =
  'I was not connected when you wrote earlier, and I do not act on old messages. Send again what still matters.';

export function whatsappChannel(ctx: Context<typeof manifest>, network: Network): Channel<Settings> {
  const fileOf = (account: string): string =>
    join(ctx.dataDir('secret'), `${encodeURIComponent(account)}.sqlite`);
  ctx.defer(hideSessionKeys());

  return {
    login: (prompt) => login(prompt, fileOf(prompt.name), network),

    async connect(link) {
      const device = new DeviceStore(fileOf(link.name));
      if (!device.me) {
        device.close();
        throw new Error(notLinked(link.name));
      }
      async function tellOfBacklog(chat: string, id: string): Promise<void> {
        const to = { channel: link.name, chat };
        (await ctx.find('outbox'))?.post({ id: `backlog:${link.name}:${id}`, to, text: BACKLOG_NOTICE });
      }

      const stop = new AbortController();
      const signal = AbortSignal.any([stop.signal, ctx.signal]);
      const reconnector = new Reconnector({ link, device, network, signal, tellOfBacklog });
      const stopped = reconnector.run().finally(() => device.close());
      ctx.spawn(`receiving ${link.name}`, () => stopped);
      return {
        limits,
        send: (piece) => send(piece, reconnector.current, device, link.settings),
        async typing({ chat }) {
          if (link.settings.number === 'dedicated')
            await reconnector.current?.socket.sendPresenceUpdate('composing', chat);
        },
        close: () => (stop.abort(), stopped),
      };
    },
  };
}
