import type { Context, Errand, Errands, TaskInput } from '@claw/core';
import { exposure, writable } from './exposure.ts';
import type manifest from './manifest.ts';

export default async function start(ctx: Context<typeof manifest>): Promise<void> {
  // Where that plugin is broken, no skill runs.
  const skills = await ctx.find('skills').catch(() => undefined);
  const history = ctx.use('history');
  const chat = ctx.use('chat');

  function input({
    name,
    kind,
    to,
    script,
    scratch,
    tail,
    origin = 'automatic',
    ...rest
  }: Errand): Omit<TaskInput, 'id'> {
    const { id, agent, audience, profile } = history.conversation(rest.conversation)!;
    if (profile) throw new Error('A subagent cannot set up work for later.');
    if (audience === 'shared' && kind !== 'reminder') throw new Error('This chat can have only reminders.');
    if ((kind === 'script' || kind === 'watch') && !script?.argv[0])
      throw new Error(`A ${kind} needs a command.`);

    const common = {
      ...rest,
      origin,
      replyTo: to,
      kind: 'task' as const,
      runner: 'job',
      data: {
        dueAt: Date.now(),
        run: {
          action: kind === 'isolated' || kind === 'main' ? 'turn' : kind,
          text: rest.text,
          script,
          tail,
        },
      },
    };
    // A reminder is on time even while a turn is running.
    if (kind === 'reminder') return { ...common, mode: 'now' };
    if (kind === 'main') return common;
    const aside = history.open({
      id: `${agent}/${name}`,
      agent,
      audience,
      kind: 'task',
      parent: id,
      scratch,
    });
    return { ...common, conversation: aside.id };
  }

  const errands: Errands = {
    input,
    ended: (id) => ctx.use('inbox').ended(id),
    deliver: (...turns) => chat.deliver(...turns),
    ownerAddress: (agent, channel) => chat.ownerAddress(agent, channel),
    preferredAddress: (agent, channel) => chat.preferredAddress(agent, channel),
    lastingAddress: (turn) => chat.lastingAddress(turn),
    announce: (announcement) => chat.announce(announcement),
    runScript: (turn, script) => ctx.use('jobs').runScript(turn, script),
    writable: () => [...writable(ctx), ...(skills?.writable() ?? [])],
    exposure: (script, among = errands.writable()) => exposure(ctx.use('host').home, among, script),
  };
  ctx.provide('errands', errands);
}
