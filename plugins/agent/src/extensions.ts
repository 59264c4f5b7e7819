import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context, Contribution, Input, Note, Points, Rights, ToolSource, Turn } from '@claw/core';
import { forAgent, isAvailable, messageOf } from '@claw/core/lib';
import type manifest from './manifest.ts';
import { BASE_PROMPT, moreTools, type Sections } from './prompt.ts';
import type { KnownTool } from './toolbox.ts';

// What other plugins add to a turn. One that fails is logged and left out, so it cannot silence the agent.
// A subagent gets no section or note.

type Ctx = Context<typeof manifest>;

/** `told` is what the current context holds, if it goes on. Its snapshots then stay as they are. */
export async function gatherSections(
  ctx: Ctx,
  turn: Turn,
  rights: Rights,
  tools: KnownTool[],
  told?: Sections,
): Promise<Sections> {
  const { frozen, agent } = turn.conversation;
  const more = moreTools(tools.filter(({ core }) => !core));
  if (frozen) return { base: frozen.system, ...(more && { tools: more }) };

  const inOrder = ctx.list('sections').toSorted((a, b) => a.declaration.order - b.declaration.order);
  const kept = inOrder.filter(({ declaration }) => told && declaration.snapshot);
  const asked = inOrder.filter((section) => !kept.includes(section));
  const sections = Object.entries({
    base: BASE_PROMPT,
    tools: more,
    introduction: forAgent(ctx.config, agent).sessionIntro,
    ...(await gather(ctx, 'sections', asked, (section) => section(turn, rights))),
    ...Object.fromEntries(kept.map(({ name }) => [name, told?.[name]])),
  });
  return Object.fromEntries(
    sections.flatMap(([name, text]) => (text ? [[name, ctx.use('host').redact(text)]] : [])),
  );
}

export async function gatherToolSources(ctx: Ctx): Promise<ToolSource[]> {
  const sources = ctx.list('toolSources').filter((source) => isAvailable(ctx.use('host'), source));
  // Asking once shows whether it works.
  return Object.values(await gather(ctx, 'toolSources', sources, (source) => source() && source));
}

/** Every tool that exists now. A name that is taken stays with the first, so no source replaces a declared tool. */
export function allTools(ctx: Ctx, sources: ToolSource[]): KnownTool[] {
  const declared = ctx
    .list('tools')
    .filter((tool) => isAvailable(ctx.use('host'), tool))
    .map(({ name, declaration }) => ({ ...declaration, name }));
  const tools = [...declared, ...sources.flatMap((source) => source())];
  return Array.from(Map.groupBy(tools, ({ name }) => name).values(), ([first]) => first!).filter(({ name }) =>
    /^[\w-]{1,64}$/.test(name),
  );
}

export async function gatherNotes(ctx: Ctx, turn: Turn, rights: Rights, input: Input): Promise<Note[]> {
  const hooks = hooksFor(ctx, turn);
  const notes = await gather(ctx, 'turnHooks', hooks, (hook) => hook.before?.(input, turn, rights));
  return Object.values(notes).flatMap((note) => {
    if (!note) return [];
    const { text, keep = false } = typeof note === 'string' ? { text: note } : note;
    return { text: ctx.use('host').redact(text), keep };
  });
}

export async function runAfterHooks(ctx: Ctx, turn: Turn): Promise<void> {
  await gather(ctx, 'turnHooks', hooksFor(ctx, turn), (hook) => hook.after?.(turn));
}

function hooksFor(ctx: Ctx, { conversation: { frozen, workspace } }: Turn): Contribution[] {
  const hooks = frozen ? [] : ctx.list('turnHooks');
  return hooks.filter(({ declaration: { ifExists } }) => !ifExists || existsSync(join(workspace, ifExists)));
}

async function gather<P extends 'sections' | 'turnHooks' | 'toolSources', Answer>(
  ctx: Ctx,
  point: P,
  contributions: { name: string; problem?: string }[],
  ask: (value: Points[P]['value']) => Answer,
): Promise<Record<string, Awaited<Answer>>> {
  const answers: Record<string, Awaited<Answer>> = {};
  for (const { name } of contributions.filter(({ problem }) => !problem)) {
    try {
      answers[name] = await ask(await ctx.load(point, name));
    } catch (error) {
      ctx.log.warn(`"${name}" is left out of the turn: ${messageOf(error)}`);
    }
  }
  return answers;
}
