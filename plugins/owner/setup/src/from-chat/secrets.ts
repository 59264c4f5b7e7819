import type { OperationCaller } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { HomeContext } from '../settings.ts';

/** Has the owner enter these secrets, and keeps them only if `check` then passes. */
export async function withNewSecrets<Result>(
  ctx: HomeContext,
  caller: OperationCaller,
  requests: { name: string; guide?: string }[],
  check: () => Promise<Result>,
): Promise<Result> {
  const earlier = new Map<string, string | undefined>();
  try {
    for (const request of requests) {
      if (!caller.askSecret) throw new Error(`Store its key first, with: claw secret set ${request.name}`);
      const value = await caller.askSecret(request);
      earlier.set(request.name, ctx.secrets.get(request.name));
      ctx.secrets.set(request.name, value);
    }
    return await check();
  } catch (cause) {
    for (const [name, value] of earlier) ctx.secrets.set(name, value);
    throw new Error(`${messageOf(cause)}\nNothing was changed.`, { cause });
  }
}
