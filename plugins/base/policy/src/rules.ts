// What other plugins declare about rights and files. A rule whose plugin is broken fails to load, and so denies.
import type { Actor, AddedRights, Context, Contribution, Conversation, FileChange, Points } from '@claw/core';
import { isInside, messageOf } from '@claw/core/lib';
import { conditionsHold } from '@claw/core/lib/conversation';
import type manifest from './manifest.ts';
import { realPath } from './paths.ts';

type Ctx = Context<typeof manifest>;

export async function addedRights(
  ctx: Ctx,
  conversation: Pick<Conversation, 'agent' | 'workspace'>,
): Promise<AddedRights[]> {
  const declared = ctx.list('rights').filter((each) => conditionsHold(ctx.use('host'), each, conversation));
  return (await loadAll(ctx, 'rights', declared)).map((source) => source(conversation.agent));
}

/** What the first rule that objects wants the owner to be asked. Every rule sees the change, and may refuse it. */
export async function findObjection(ctx: Ctx, actor: Actor, change: FileChange): Promise<string | undefined> {
  const holdsChange = (name: string): boolean =>
    isInside(realPath(actor.rights.workspace, name).toLowerCase(), change.path.toLowerCase());
  const declared = ctx
    .list('writeRules')
    .filter(({ declaration }) => declaration.paths?.some(holdsChange) ?? true)
    .filter((each) => conditionsHold(ctx.use('host'), each, actor.turn.conversation));
  return (await loadAll(ctx, 'writeRules', declared)).map((rule) => rule(actor, change)).find(Boolean);
}

export async function beginChange(ctx: Ctx, actor: Actor, path?: string): Promise<AsyncDisposableStack> {
  await using endings = new AsyncDisposableStack();
  for (const guard of await loadAll(ctx, 'changeGuards', ctx.list('changeGuards'))) {
    const ending = await guard(actor, path);
    if (ending) endings.defer(ending);
  }
  return endings.move();
}

async function loadAll<P extends 'rights' | 'writeRules' | 'changeGuards'>(
  ctx: Ctx,
  point: P,
  declared: Contribution[],
): Promise<Points[P]['value'][]> {
  try {
    return await Promise.all(declared.map(({ name }) => ctx.load(point, name)));
  } catch (error) {
    throw new Error(`A rule cannot be checked, so this is refused. ${messageOf(error)}`, { cause: error });
  }
}
