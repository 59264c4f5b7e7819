import type { Call } from '@claw/core';
import { messageOf, valueAt } from '@claw/core/lib';
import type { HomeContext } from '../settings.ts';
import { describeLifelines } from './lifelines.ts';

/**
 * Makes a change, then tries whatever it has touched of the model and the chat apps. If one of those no longer
 * works, the setting or the secret gets its old value back, since the owner could not ask for that any more.
 */
export async function withRollback(
  ctx: HomeContext,
  { name, input, call }: { name: string; input: Record<string, unknown>; call: Call },
  change: () => Promise<string>,
): Promise<string> {
  const undo = undoFor(ctx, name, input);
  if (!undo) return change();
  const { agent } = call.turn.conversation;
  const before = describeLifelines(ctx, agent, call.signal);
  const result = await change();
  try {
    const after = describeLifelines(ctx, agent, call.signal);
    const lost = before.keys().find((what) => !after.has(what));
    if (lost) throw new Error(`That would disconnect ${lost}.`);
    for (const [what, { state, check }] of after) if (state !== before.get(what)?.state) await check();
  } catch (cause) {
    undo();
    throw new Error(`The change was taken back, because claw did not work with it. ${messageOf(cause)}`, {
      cause,
    });
  }
  return result;
}

/** The other operations try what they set up before they keep it. */
function undoFor(
  ctx: HomeContext,
  operation: string,
  input: Record<string, unknown>,
): (() => void) | undefined {
  if (operation === 'secret set') {
    const value = ctx.secrets.get(String(input.name));
    return () => ctx.secrets.set(String(input.name), value);
  }
  if (!operation.startsWith('config ')) return undefined;
  const config = ctx.use('config');
  const path = String(input.key).split('.');
  // A section that the change has made goes with it.
  const missing = path.findIndex((_, index) => valueAt(config.get(), path.slice(0, index + 1)) === undefined);
  const key = path.slice(0, missing < 0 ? undefined : missing + 1);
  const value = valueAt(config.get(), key);
  return () => ctx.use('host').configure([[key, value]]);
}
