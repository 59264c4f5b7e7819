import type { Context, Conversation, Finding, Turn } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

export async function runAgent(ctx: Ctx, turn: Turn): Promise<void> {
  const engine = await ctx.load('engines', engineFor(ctx, turn.conversation));
  await engine(turn);
}

/** The tools in a subagent's profile are claw's, so only claw's own loop can run it. */
function engineFor(ctx: Ctx, { agent, kind }: Conversation): string {
  if (kind === 'subagent') return 'agent';
  const [wrong] = checkEngine(ctx, agent);
  if (wrong) throw new Error(`${wrong.problem} ${wrong.fix}`);
  return forAgent(ctx.config, agent).engine;
}

export function checkEngines(ctx: Ctx): Finding[] {
  return ctx
    .use('host')
    .agents()
    .flatMap((agent) => checkEngine(ctx, agent));
}

function checkEngine(ctx: Ctx, agent: string): Finding[] {
  const { engine } = forAgent(ctx.config, agent);
  if (engine === 'agent' || ctx.list('engines').some(({ name }) => name === engine)) return [];
  return [
    {
      problem: `The agent ${agent} is set to the engine "${engine}", which no enabled plugin has.`,
      fix: `Enable its plugin, or go back to claw's own loop with \`claw config set agents.${agent}.engine agent\`.`,
    },
  ];
}
