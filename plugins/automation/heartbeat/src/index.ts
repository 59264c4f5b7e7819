import { join } from 'node:path';
import type { Context } from '@claw/core';
import { forAgent, localTime, MINUTE_MS, misnamed, readText, readUtf8 } from '@claw/core/lib';
import { stripSilenceToken } from '@claw/core/lib/conversation';
import type { Job } from '@claw/jobs';
import { holdsTasks } from './checklist.ts';
import type manifest from './manifest.ts';

const CHECKLIST = 'HEARTBEAT.md';
/** A beat that is skipped is considered again this soon, however long the period is. */
const MAX_SKIP_MS = 30 * MINUTE_MS;
const TASK =
  'This is your heartbeat. Go through the checklist in HEARTBEAT.md, and nothing else. ' +
  'Speak only if something needs the owner and you have not told them already.';

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const inbox = ctx.use('inbox');
  const jobs = ctx.use('jobs');
  const checklistOf = (agent: string): string => join(host.agentDir(agent), CHECKLIST);
  const hasTasks = (agent: string): boolean => holdsTasks(readUtf8(checklistOf(agent)) ?? '');

  /** With the heartbeat turned off it has no clock, and can still be run by hand. */
  function describeJob(agent: string): Job {
    const { heartbeatMinutes, heartbeatBody, heartbeatChannel, timeZone } = forAgent(ctx.config, agent);
    const everyMs = heartbeatMinutes * MINUTE_MS || undefined;
    const [lastBeat] = inbox.receipts({ conversation: `${agent}/heartbeat`, limit: 1 });
    return {
      id: `heartbeat:${agent}`,
      agent,
      title: 'the heartbeat',
      timeZone,
      // A checklist in the wrong encoding is listed, and its check says what is wrong.
      idle: !everyMs || !holdsTasks(readText(checklistOf(agent)) ?? ''),
      when: { trigger: 'heartbeat', everyMs },
      firstDueAt: everyMs && lastBeat && Math.min(lastBeat.acceptedAt, Date.now()) + everyMs,
      run: { action: 'turn', text: heartbeatBody, tail: true, background: TASK },
      to: { owner: true, channel: heartbeatChannel },
      runsIn: { name: 'heartbeat', scratch: true },
    };
  }

  const listJobs = (): Job[] => host.agents().map(describeJob);
  ctx.add('jobSources', 'heartbeat', { list: listJobs });

  ctx.add('triggers', 'heartbeat', {
    check(_, { job: { agent, when } }) {
      // An agent's folder may have been made while the gateway runs.
      jobs.sync('heartbeat', listJobs());
      const { heartbeatHours, timeZone } = forAgent(ctx.config, agent);
      const isBusy = (): boolean => inbox.unfinished(ctx.use('chat').conversation({ agent }).id).length > 0;
      if (hasTasks(agent) && isWithin(heartbeatHours, localTime(timeZone).time) && !isBusy())
        return { fire: {}, nextAt: Date.now() + when.everyMs! };
      return when.everyMs! > MAX_SKIP_MS ? { nextAt: Date.now() + MAX_SKIP_MS } : {};
    },
  });

  // A beat runs beside the conversation, and /stop there ends it too.
  ctx.add('listeners', 'heartbeat-stop', ({ conversation }) => {
    const { agent, audience } = ctx.use('history').conversation(conversation)!;
    const [beat] = audience === 'private' ? jobs.runs(`heartbeat:${agent}`) : [];
    if (beat?.input) inbox.cancel(beat.input);
  });

  ctx.add('operations', 'heartbeat run', async ({ agent }) => {
    // It throws if there is no such agent.
    ctx.use('chat').conversation({ agent });
    if (!hasTasks(agent)) {
      const [stray] = misnamed(host.agentDir(agent), [CHECKLIST]);
      const advice = stray ? `${stray.problem} ${stray.fix}` : `Add a line to ${checklistOf(agent)}`;
      return `There is nothing to check. ${advice}.`;
    }
    jobs.sync('heartbeat', listJobs());
    const { status, reply } = await jobs.ended(jobs.run(`heartbeat:${agent}`));
    if (reply === undefined)
      throw new Error('claw is stopping. The gateway takes this beat up when it starts.');
    if (status !== 'answered' && status !== 'blocked') throw new Error(reply);
    return stripSilenceToken(reply) || 'Nothing needs your attention.';
  });
}

/** `hours` is such as `08:00-22:00` or `22-6`, and `time` such as `09:30`. No hours means all day. */
function isWithin(hours: string | undefined, time: string): boolean {
  if (!hours) return true;
  const [from = '', until = ''] = hours
    .split(/[-–]/)
    .map((each) => (each.includes(':') ? each.trim() : `${each.trim()}:00`).padStart(5, '0'));
  return from < until ? time >= from && time < until : time >= from || time < until;
}
