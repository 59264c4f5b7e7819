import type { Context } from '@claw/core';
import { localTime, messageOf, misnamed } from '@claw/core/lib';
import { stripSilenceToken } from '@claw/core/lib/conversation';
import { Heart } from './heart.ts';
import type manifest from './manifest.ts';

const MINUTE_MS = 60_000;
/** A beat that is skipped is considered again this soon, however long the period is. */
const MAX_WAIT_MS = 30 * MINUTE_MS;

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const startedAt = Date.now();
  let timer: NodeJS.Timeout | undefined;

  /** Beats if it should, and returns how long to wait. The period counts from the last beat, across restarts. */
  function consider(agent: string, mayBeat: boolean): number {
    const heart = new Heart(ctx, agent);
    const periodMs = heart.config.heartbeatMinutes * MINUTE_MS;
    if (periodMs === 0) return Infinity;
    // After the machine's clock has gone back, the last beat lies in the future.
    const waitMs = periodMs - Math.abs(Date.now() - (heart.beats()[0]?.acceptedAt ?? startedAt));
    if (waitMs > 0 || !mayBeat) return Math.min(Math.max(waitMs, 1000), MAX_WAIT_MS);
    try {
      if (heart.shouldBeat()) heart.beat();
    } catch (error) {
      const text = `⚠️ The heartbeat of ${agent} cannot run: ${messageOf(error)}`;
      ctx.use('outbox').notifyOwner(`heartbeat ${agent} ${localTime(undefined).day}`, text);
    }
    return Math.min(periodMs, MAX_WAIT_MS);
  }

  function tick(mayBeat: boolean): void {
    const waitMs = Math.min(...host.agents().map((agent) => consider(agent, mayBeat)));
    if (waitMs < Infinity) timer = setTimeout(() => ctx.spawn('beat', async () => tick(true)), waitMs);
  }

  ctx.add('daemons', 'heartbeat', () => tick(false));
  ctx.on('draining', () => clearTimeout(timer));
  ctx.defer(() => clearTimeout(timer));

  // A beat runs beside the conversation, and /stop there ends it too.
  ctx.add('listeners', 'heartbeat-stop', ({ conversation }) => {
    const { agent, audience } = ctx.use('history').conversation(conversation)!;
    const [beat] = audience === 'private' ? new Heart(ctx, agent).beats() : [];
    if (beat) ctx.use('inbox').cancel(beat.input.id);
  });

  ctx.add('cli', 'heartbeat run', async ({ options: { agent }, print }) => {
    ctx.use('chat').conversation({ agent });
    const heart = new Heart(ctx, agent);
    if (!heart.hasTasks()) {
      const [stray] = misnamed(host.agentDir(agent), ['HEARTBEAT.md']);
      const advice = stray ? `${stray.problem} ${stray.fix}` : `Add a line to ${heart.checklist}`;
      return print(`There is nothing to check. ${advice}.`);
    }
    const { status, reply } = await ctx.use('errands').ended(heart.beat());
    if (status !== 'answered')
      throw new Error(reply ?? 'claw is stopping. The gateway takes this beat up when it starts.');
    print(stripSilenceToken(reply!) || 'Nothing needs your attention.');
  });
}
