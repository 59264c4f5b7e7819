// A channel is only transport. claw does the pairing, routing, commands, splitting and retries.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ChannelLink, Connection, Context } from '@claw/core';
import { messageOf, notSent } from '@claw/core/lib';
import type manifest from './manifest.ts';
import { Platform } from './platform.ts';

const POLL_MS = 200;

export default function start(ctx: Context<typeof manifest>): void {
  ctx.add('channels', 'my-plugin', { connect: async (link) => connect(link) });
}

function connect(link: ChannelLink<{ folder: string }>): Connection {
  const platform = new Platform(link.settings.folder);
  const closing = new AbortController();
  const receiving = receive(platform, link, closing.signal);

  return {
    // claw splits a longer reply into pieces.
    limits: { length: 4000 },
    async send({ text, files = [] }) {
      try {
        platform.post([text, ...files.map(({ name, path }) => `${name}: ${path}`)].join('\n').trim());
      } catch (error) {
        // Say so only when the platform surely did not take it. claw never repeats a send that may have arrived.
        throw notSent('later', messageOf(error));
      }
    },
    async close() {
      closing.abort();
      await receiving;
    },
  };
}

async function receive(platform: Platform, link: ChannelLink<object>, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    try {
      for (const message of platform.waiting()) {
        const { id, text } = message;
        await link.receive({ id, text, chat: 'me', direct: true, sender: { id: 'me', name: 'Me' } });
        // Only now is the message safe with claw.
        message.acknowledge();
      }
      link.report();
    } catch (error) {
      link.report(messageOf(error));
    }
    await sleep(POLL_MS);
  }
}
