import type { Context, Contribution, Input, Note, Points, Rights, ToolSource, Turn } from '@claw/core';
import { forAgent, messageOf } from '@claw/core/lib';
import { isAvailable } from '@claw/core/lib/conversation';
import { modelChain } from './choices.ts';
import type manifest from './manifest.ts';
import { BASE_PROMPT, moreTools, type Sections } from './prompt.ts';
import type { KnownTool } from './toolbox.ts';

// What other plugins add to a turn. One that fails is logged and left out, so it cannot silence the agent.
// A subagent gets no section or note.

type Ctx = Context<typeof manifest>;

const SYSTEMS: Record<string, string> = { linux: 'Linux', darwin: 'macOS' };

/** `told` is what the current context holds, if it goes on. Its snapshots then stay as they are. */
export async function gatherSections(
  ctx: Ctx,
  turn: Turn,
  rights: Rights,
  tools: KnownTool[],
  told?: Sections,
): Promise<Sections> {
  const { profile, agent } = turn.conversation;
  const more = moreTools(tools.filter(({ core, name }) => !core && name !== 'recall'));
  if (profile) return { base: profile.system, ...(more && { tools: more }) };

  const inOrder = available(ctx, 'sections', turn).toSorted(
    (a, b) => a.declaration.order - b.declaration.order,
  );
  const kept = ctx.list('sections').filter(({ declaration }) => told && declaration.snapshot);
  const asked = inOrder.filter(({ declaration }) => !(told && declaration.snapshot));
  const sections = Object.entries({
    base: BASE_PROMPT,
    tools: more,
    system: `You are the model ${modelChain(ctx, turn.conversation)[0]}, on ${SYSTEMS[process.platform] ?? process.platform}.`,
    introduction: forAgent(ctx.config, agent).sessionIntro,
    ...(await gather(ctx, 'sections', asked, (section) => section(turn, rights))),
    ...Object.fromEntries(kept.map(({ name }) => [name, told?.[name]])),
  });
  return Object.fromEntries(
    sections.flatMap(([name, text]) => (text ? [[name, ctx.use('host').redact(text)]] : [])),
  );
}

export async function gatherToolSources(ctx: Ctx, turn: Turn): Promise<ToolSource[]> {
  const sources = available(ctx, 'toolSources', turn);
  // Each is called once, so that one which throws is left out.
  return Object.values(await gather(ctx, 'toolSources', sources, (source) => source() && source));
}

/** Every tool that exists now. A name that is taken stays with the first, so no source replaces a declared tool. */
export function allTools(ctx: Ctx, turn: Turn, sources: ToolSource[]): KnownTool[] {
  const declared = available(ctx, 'tools', turn).map(({ name, declaration }) => ({ ...declaration, name }));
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
    const whole = typeof note === 'string' ? { text: note } : note;
    return { ...whole, text: ctx.use('host').redact(whole.text) };
  });
}

export async function runAfterHooks(ctx: Ctx, turn: Turn): Promise<void> {
  await gather(ctx, 'turnHooks', hooksFor(ctx, turn), (hook) => hook.after?.(turn));
}

function hooksFor(ctx: Ctx, turn: Turn): Contribution[] {
  return turn.conversation.kind === 'subagent' ? [] : available(ctx, 'turnHooks', turn);
}

function available<P extends 'tools' | 'toolSources' | 'sections' | 'turnHooks'>(
  ctx: Ctx,
  point: P,
  { conversation }: Turn,
): Contribution<Points[P]['declaration']>[] {
  return ctx.list(point).filter((each) => isAvailable(ctx.use('host'), each, conversation));
}

async function gather<P extends 'sections' | 'turnHooks' | 'toolSources', Answer>(
  ctx: Ctx,
  point: P,
  contributions: Contribution[],
  ask: (value: Points[P]['value']) => Answer,
): Promise<Record<string, Awaited<Answer>>> {
  const answers: Record<string, Awaited<Answer>> = {};
  for (const { name } of contributions) {
    try {
      answers[name] = await ask(await ctx.load(point, name));
    } catch (error) {
      ctx.log.warn(`"${name}" is left out of the turn: ${messageOf(error)}`);
    }
  }
  return answers;
}
