import type { ChannelHealth, Context, Finding } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type manifest from './manifest.ts';

/** It connects nothing, since a second poller would disturb a gateway. */
export function checkChannels(ctx: Context<typeof manifest>, channels: ChannelHealth[]): Finding[] {
  const findings = channels.flatMap((channel) => checkChannel(ctx, channel) ?? []);
  const stopped = channels.filter(({ state }) => state === 'stopped').map(({ name }) => name);
  if (stopped.length === 0) return findings;
  const problem = `The gateway is not running, so nobody is answered on ${stopped.join(' or ')}.`;
  return [...findings, { problem, fix: 'Run: claw gateway start. To keep it running: claw gateway install' }];
}

function checkChannel(ctx: Context<typeof manifest>, { name, problem }: ChannelHealth): Finding | undefined {
  const host = ctx.use('host');
  try {
    const { settings } = host.instance('channels', name);
    const unset = Object.entries(settings).find(
      ([key, value]) => key.endsWith('Env') && !ctx.secrets.has(String(value)),
    );
    if (unset)
      return {
        problem: `${name} needs ${String(unset[1])}, which is not set.`,
        fix: `Run: claw secret set ${String(unset[1])}`,
      };
  } catch (error) {
    return {
      problem: messageOf(error),
      fix: `Correct it in ${host.configFile}, or run: claw channel remove ${name}`,
    };
  }
  if (!problem) return undefined;
  return {
    problem: `${name} is not receiving: ${problem}`,
    fix: 'claw keeps trying. Once you have put that right, run: claw gateway restart',
  };
}
