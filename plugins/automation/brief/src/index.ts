import type { Context, Finding } from '@claw/core';
import { localTime, messageOf } from '@claw/core/lib';
import type { Job } from '@claw/jobs';
import { compose, type Contributor } from './compose.ts';
import type manifest from './manifest.ts';

const JOB_ID = 'main:morning-brief';

export default function start(ctx: Context<typeof manifest>): void {
  const { timeZone, morningBrief: settings } = ctx.config;
  const host = ctx.use('host');

  async function listContributors(): Promise<Contributor[]> {
    const deployed = (await ctx.find('fleet'))?.agents() ?? [];
    const ids = settings.agents ?? (deployed.length > 0 ? deployed.map(({ id }) => id) : host.agents());
    return [...new Set(ids)].map(
      (id) => deployed.find((agent) => agent.id === id) ?? { displayName: id, workspace: host.agentDir(id) },
    );
  }

  function describeJob(at: string): Job {
    const [hour, minute] = at.split(':').map(Number);
    return {
      id: JOB_ID,
      agent: 'main',
      title: 'the morning brief',
      when: { trigger: 'clock', cron: `${minute} ${hour} * * *` },
      timeZone: localTime(timeZone).zone,
      run: { action: 'brief' },
      to: { owner: true, channel: settings.channel },
      runsIn: { name: 'morning-brief' },
      driver: 'cron',
    };
  }

  function checkChannel(): Finding[] {
    try {
      if (settings.at) ctx.use('chat').ownerAddress('main', settings.channel);
      return [];
    } catch (error) {
      return [{ problem: 'The morning brief cannot go to morningBrief.channel.', fix: messageOf(error) }];
    }
  }

  ctx.add('jobSources', 'brief', { list: () => (settings.at ? [describeJob(settings.at)] : []) });

  // The outbox takes one message with the day's id, however often this runs.
  ctx.add('actions', 'brief', async (_, { dueAt }) => {
    const date = localTime(timeZone, dueAt);
    const id = `brief:${date.day}`;
    const sent = ctx
      .use('jobs')
      .runs(JOB_ID)
      .filter(({ status }) => status === 'answered');
    if (sent.some((run) => localTime(timeZone, run.dueAt).day === date.day))
      return { id, text: 'This day has had its brief.' };
    return { id, text: compose(date, await listContributors(), settings.freshHours), untrusted: true };
  });

  ctx.add('operations', 'brief', async (_, { warn }) => {
    if (!settings.at) warn('To have it sent: claw config set morningBrief.at 07:00 && claw cron sync');
    return host.redact(compose(localTime(timeZone), await listContributors(), settings.freshHours));
  });

  ctx.add('checks', 'brief', async () => {
    const unknown = settings.agents?.filter((id) => !host.agents().includes(id)) ?? [];
    const findings = unknown.map((id) => ({
      problem: `The morning brief names the agent "${id}", and there is none.`,
      fix: `Take it out of morningBrief.agents in ${host.configFile}.`,
    }));
    return [...findings, ...checkChannel()];
  });
}
