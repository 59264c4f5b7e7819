import type { Context } from '@claw/core';
import { plural } from '@claw/core/lib';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  // The arguments are checked against the manifest's schema, which also gives them their type.
  ctx.add('tools', 'my-plugin', ({ text }) => plural(text.match(/\S+/g)?.length ?? 0, 'word'));
}
