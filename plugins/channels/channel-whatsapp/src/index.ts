import type { Context } from '@claw/core';
import { downloadContentFromMessage, makeWASocket } from 'baileys';
import { whatsappChannel } from './channel.ts';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const network = { open: makeWASocket, download: downloadContentFromMessage };
  ctx.add('channels', 'whatsapp', whatsappChannel(ctx, network));
}
