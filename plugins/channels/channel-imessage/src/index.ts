import type { Connection, Context } from '@claw/core';
import { Imsg } from './imsg.ts';
import { AccountState } from './state.ts';
import type manifest from './manifest.ts';
import { limits, send } from './sender.ts';
import { Watcher } from './watcher.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.add('channels', 'imessage', {
    async verify(settings) {
      await Imsg.run(settings, (imsg) => imsg.latestChat());
      return "this Mac's Messages account";
    },

    async connect(link) {
      const state = new AccountState(link);
      const sending: Pick<Connection, 'limits' | 'send'> = {
        limits,
        send: (piece) => send(piece, link.settings, state),
      };
      if (link.sendOnly) return { ...sending, close: async () => {} };

      const watcher = new Watcher(link, state);
      await Imsg.run(link.settings, (imsg) => watcher.findPlace(imsg));

      const stop = new AbortController();
      const stopped = watcher.run(AbortSignal.any([stop.signal, ctx.signal]));
      ctx.spawn(`watching ${link.name}`, () => stopped);
      return { ...sending, close: () => (stop.abort(), stopped) };
    },
  });
}
