import type { Context } from '@claw/core';
import { Endpoint } from '@claw/core/lib/provider';
import type manifest from './manifest.ts';
import { MessagesProvider } from './provider.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.add(
    'providers',
    'anthropic',
    (name, settings) => new MessagesProvider(new Endpoint(name, settings, ctx.secrets)),
  );
}
