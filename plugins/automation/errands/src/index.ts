import type { Context, Errand, Errands, ScriptRun, TaskInput } from '@claw/core';
import { addEngines } from './engines.ts';
import { exposure, writable } from './exposure.ts';
import type manifest from './manifest.ts';
import { Pins } from './pins.ts';

export default async function start(ctx: Context<typeof manifest>): Promise<void> {
  // Where that plugin is broken, no skill runs.
  const skills = await ctx.find('skills').catch(() => undefined);
  const history = ctx.use('history');
  const chat = ctx.use('chat');
  const runs = new Map<string, ScriptRun>();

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
      runner: kind,
      data: script ?? { tail },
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

  function turnOf(run: string): ScriptRun {
    const turn = runs.get(run);
    if (!turn) throw new Error('The run of the script that $CLAW_RUN names has ended.');
    return turn;
  }

  const errands: Errands = {
    input,
    turnOf,
    ended: (id) => ctx.use('inbox').ended(id),
    deliver: (...turns) => chat.deliver(...turns),
    ownerAddress: (agent, channel) => chat.ownerAddress(agent, channel),
    preferredAddress: (agent, channel) => chat.preferredAddress(agent, channel),
    lastingAddress: (turn) => chat.lastingAddress(turn),
    announce: (announcement) => chat.announce(announcement),
    runScript: async (turn, script) =>
      (await import('./script.ts')).runScript(ctx, { runs, errands }, turn, script),
    pinScripts: (given) => pins.pin(given),
    writable: () => [...writable(ctx), ...(skills?.writable() ?? [])],
    exposure: (script, among = errands.writable()) => exposure(ctx.use('host').home, among, script),
  };
  const pins = new Pins(ctx, errands);
  ctx.provide('errands', errands);
  addEngines(ctx, errands, pins);
}
