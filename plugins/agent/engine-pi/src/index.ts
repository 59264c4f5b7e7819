import type { Context } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { rotate, underDeadline } from '@claw/core/lib/engine';
import { checkCommands } from './check.ts';
import { askHooks } from './hooks.ts';
import type manifest from './manifest.ts';
import { PiRun } from './run.ts';
import { MIGRATIONS } from './session.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.use('store').migrate('engine-pi', MIGRATIONS);

  ctx.add('engines', 'pi', async (turn) => {
    // pi is a shell and more. A turn that may not have one gets claw's own loop, with the tools that it may.
    const { tools } = await ctx.use('policy').rights(turn);
    if (tools && !tools.includes('shell')) return (await ctx.load('engines', 'agent'))(turn);

    const config = forAgent(ctx.config, turn.conversation.agent);
    await underDeadline(turn, config, (signal) => {
      rotate(ctx.use('history'), turn, config);
      return new PiRun({ ctx, turn, config, signal }).run();
    });
    await askHooks({ ctx, turn }, (hook) => hook.after?.(turn));
  });
  ctx.add('agentRenames', 'engine-pi', (rename) => rename.moveNames('pi_sessions', 'conversation'));
  ctx.add('checks', 'pi', () => checkCommands(ctx));
}
