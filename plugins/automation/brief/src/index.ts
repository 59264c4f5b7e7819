import type { Context, HostJob, TaskInput, Turn } from '@claw/core';
import { localTime, messageOf } from '@claw/core/lib';
import { compose, type Contributor } from './compose.ts';
import type manifest from './manifest.ts';

const NAME = 'morning-brief';

export default function start(ctx: Context<typeof manifest>): void {
  const { timeZone, morningBrief: settings } = ctx.config;
  const host = ctx.use('host');
  const errands = ctx.use('errands');

  async function contributors(): Promise<Contributor[]> {
    const deployed = (await ctx.find('fleet'))?.agents() ?? [];
    const ids = settings.agents ?? (deployed.length > 0 ? deployed.map(({ id }) => id) : host.agents());
    return [...new Set(ids)].map(
      (id) => deployed.find((agent) => agent.id === id) ?? { displayName: id, workspace: host.agentDir(id) },
    );
  }

  function job(at: string): HostJob {
    const [hour, minute] = at.split(':').map(Number);
    const agent = 'main';
    const input: HostJob['input'] = (dueAt) => {
      const { id: parent, audience } = ctx.use('chat').conversation({ agent });
      return {
        conversation: ctx
          .use('history')
          .open({ id: `${agent}/${NAME}`, agent, audience, kind: 'task', parent }).id,
        origin: 'automatic',
        kind: 'task',
        runner: 'brief',
        text: NAME,
        data: dueAt,
        // A brief in the owner's usual chat is better than none. `claw doctor` reports the setting.
        replyTo: errands.preferredAddress(agent, settings.channel),
      };
    };
    return { agent, name: NAME, cron: `${minute} ${hour} * * *`, timeZone: localTime(timeZone).zone, input };
  }

  function channelProblem(): string | void {
    try {
      errands.ownerAddress('main', settings.channel);
    } catch (error) {
      return messageOf(error);
    }
  }

  /** The outbox takes one message with the day's id, however often this runs. */
  async function send(turn: Turn, { data, replyTo }: TaskInput): Promise<void> {
    const date = localTime(timeZone, data as number);
    const text = compose(date, await contributors(), settings.freshHours);
    ctx.use('store').transaction(() => {
      errands.announce({ id: `brief:${date.day}`, turn, to: replyTo!, text, untrusted: true });
      const fresh = ctx.use('outbox').deliveries(turn.id).length > 0;
      turn.finish({ status: 'answered', text: fresh ? text : 'This day has had its brief.', posted: true });
    });
  }

  ctx.add('hostJobs', 'brief', () => (settings.at ? [job(settings.at)] : []));
  ctx.add('taskRunners', 'brief', send);
  ctx.add('cli', 'brief', async ({ print, warn }) => {
    print(host.redact(compose(localTime(timeZone), await contributors(), settings.freshHours)));
    if (!settings.at) warn('To have it sent: claw config set morningBrief.at 07:00 && claw cron sync');
  });

  ctx.add('checks', 'brief', async () => {
    const unknown = settings.agents?.filter((id) => !host.agents().includes(id)) ?? [];
    const problem = settings.at && channelProblem();
    return [
      ...unknown.map((id) => ({
        problem: `The morning brief names the agent "${id}", and there is none.`,
        fix: `Take it out of morningBrief.agents in ${host.configFile}.`,
      })),
      ...(problem ? [{ problem: 'The morning brief cannot go to morningBrief.channel.', fix: problem }] : []),
    ];
  });
}
