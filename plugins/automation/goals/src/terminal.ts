import { setTimeout as sleep } from 'node:timers/promises';
import type { TerminalContext } from '@claw/core';
import { NO_GOAL } from './machine.ts';
import type manifest from './manifest.ts';
import { describeStatus, type GoalStatus } from './view.ts';

const REFRESH_MS = 500;

export default function start(ctx: TerminalContext<typeof manifest>): void {
  // Shows the goal until Ctrl-C. A terminal is redrawn, and anything else gets each new view.
  ctx.add('cli', 'goal watch', async ({ options: { agent, json }, print }) => {
    for (let shown = ''; ; await sleep(REFRESH_MS)) {
      const status = await ctx.use('homeClient').operate<GoalStatus | null>('goal status', { agent });
      const inWords = status ? describeStatus(status) : NO_GOAL;
      const view = json ? JSON.stringify(status, undefined, 2) : inWords;
      if (view === shown) continue;
      shown = view;
      console.clear();
      print(`${view}\n`);
    }
  });
}
