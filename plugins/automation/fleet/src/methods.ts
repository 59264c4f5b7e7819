// The parts of a deploy that need the store, and so run in the process that holds the home.
import { join } from 'node:path';
import type { Script, ScriptResult, TurnInfo } from '@claw/core';
import type { Job } from '@claw/jobs';
import { need } from '@claw/core/lib/system';
import type { Ctx, DeployedJob as Declared } from './installation.ts';

export function addMethods(ctx: Ctx): void {
  ctx.add('methods', 'fleet.writable', () => writable(ctx));
  ctx.add('methods', 'fleet.jobs', ({ agent, jobs }: { agent: string; jobs: Declared[] }) =>
    syncJobs(ctx, agent, jobs),
  );
  ctx.add('methods', 'fleet.probe', ({ agent, script }: { agent: string; script: Script }, { signal }) =>
    probe(ctx, agent, script, signal),
  );
}

/** Every folder in which some agent can write. */
async function writable(ctx: Ctx): Promise<string[]> {
  // Attachments and the sandbox's own /tmp are kept in claw's home.
  const indirect = ['files', 'state'].map((name) => join(ctx.use('host').home, name));
  return [...(await need(ctx, 'errands')).writable(), ...indirect];
}

async function probe(ctx: Ctx, agent: string, script: Script, signal: AbortSignal): Promise<ScriptResult> {
  const conversation = (await need(ctx, 'chat')).conversation({ agent });
  const turn: TurnInfo = { id: crypto.randomUUID(), conversation, inputs: [], origin: 'automatic', signal };
  return (await need(ctx, 'errands')).runScript(turn, script);
}

/** Makes the scheduler hold the agent's deployed turns, and no others. Returns whether one needs a gateway. */
async function syncJobs(ctx: Ctx, agent: string, declared: Declared[]): Promise<boolean> {
  const { stale, due, count } = await jobsOutOfStep(ctx, agent, declared);
  const jobs = await need(ctx, 'jobs');
  for (const { id } of stale) await jobs.remove(id);
  for (const job of due) jobs.save(job);
  return count > 0 && ctx.use('host').role !== 'gateway';
}

export async function jobsOutOfStep(
  ctx: Ctx,
  agent: string,
  declared: Declared[],
): Promise<{ stale: Job[]; due: Job[]; count: number }> {
  const [jobs, chat] = await Promise.all([need(ctx, 'jobs'), need(ctx, 'chat')]);
  // No id that a person or an agent gives a job has a colon.
  const prefix = `${agent}:`;
  const saved = jobs.list().filter(({ id }) => id.startsWith(prefix));

  const wanted = declared.flatMap(({ name, cron, timeZone, message, channel, silent }): Job | [] => {
    if (!message) return [];
    const id = prefix + name;
    const to = silent ? undefined : chat.preferredAddress(agent, channel);
    const { paused } = saved.find((job) => job.id === id) ?? {};
    return {
      id,
      agent,
      when: { trigger: 'clock', cron },
      timeZone,
      run: { action: 'turn', text: message },
      to,
      paused,
    };
  });
  const gist = ({ id, when, timeZone, run, to }: Job): string =>
    JSON.stringify([id, when, timeZone, run, to]);
  const upToDate = new Set(saved.map(gist));
  return {
    stale: saved.filter(({ id }) => !wanted.some((job) => job.id === id)),
    due: wanted.filter((job) => !upToDate.has(gist(job))),
    count: wanted.length,
  };
}
