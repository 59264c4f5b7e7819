import type { Context } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { rotate, underDeadline } from '@claw/core/lib/engine';
import { AgentTurn } from './agent-turn.ts';
import { modelChain, MIGRATIONS, NO_MODEL, thinkingLevel } from './choices.ts';
import { addCommands } from './commands.ts';
import { runAfterHooks } from './extensions.ts';
import { lookUpTools } from './lookup.ts';
import { loop } from './loop.ts';
import type manifest from './manifest.ts';
import { openTurnScope } from './scope.ts';
import { recall } from './set-aside.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.use('store').migrate('agent', MIGRATIONS);

  ctx.add('engines', 'agent', async (turn) => {
    if (modelChain(ctx, turn.conversation).length === 0) throw new Error(NO_MODEL);

    const config = forAgent(ctx.config, turn.conversation.agent);
    await underDeadline(turn, config, async (signal) => {
      rotate(ctx.use('history'), turn, config);
      const steps = new AgentTurn(await openTurnScope(ctx, turn, signal));
      if (await steps.prepare()) await loop(steps);
    });
    await runAfterHooks(ctx, turn);
  });
  ctx.provide('modelChoices', {
    of: (conversation) => ({
      chain: modelChain(ctx, conversation),
      thinking: thinkingLevel(ctx, conversation),
    }),
  });
  ctx.add('tools', 'tools', lookUpTools);
  ctx.add('tools', 'recall', ({ id }, call) => recall(ctx.use('history'), id, call));
  ctx.add('agentRenames', 'agent', (rename) => {
    for (const table of ['agent_models', 'agent_thinking']) rename.moveNames(table, 'conversation');
  });
  addCommands(ctx);
}
