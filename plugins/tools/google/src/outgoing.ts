import type { Call } from '@claw/core';
import type { Ctx } from './types.ts';

/** A question shows a secret masked, so the owner would approve something other than what goes out. */
export function refuseSecrets(ctx: Ctx, what: string, text: string): void {
  if (ctx.use('host').redact(text) !== text)
    throw new Error(`${what} holds one of claw's secrets, so nothing was done.`);
}

/** Resolves once the owner has seen `detail` and said yes. */
export async function approve(ctx: Ctx, call: Call, action: string, detail: string): Promise<void> {
  refuseSecrets(ctx, 'The text', detail);
  await ctx.use('policy').approve(call, { action, detail });
}

/** A line `Name: value` for each value that is there. */
export function formatFields(values: Record<string, string | undefined | false>): string {
  return Object.entries(values)
    .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
    .join('\n');
}
