import type { Context, Errand, Errands, Input, Receipt, ScriptRun } from '@claw/core';
import { lastingAddress, ownerAddress, preferredAddress } from './addresses.ts';
import { announce, appendAnnouncement, rememberReply } from './announcements.ts';
import { Deliverer } from './delivery.ts';
import { addEngines } from './engines.ts';
import { exposure, writable } from './exposure.ts';
import type manifest from './manifest.ts';
import { Pins } from './pins.ts';

export default async function start(ctx: Context<typeof manifest>): Promise<void> {
  // Where that plugin is broken, no skill runs.
  const skills = await ctx.find('skills').catch(() => undefined);
  const history = ctx.use('history');
  const inbox = ctx.use('inbox');
  const waiters = new Map<string, PromiseWithResolvers<Receipt>>();
  const deliverer = new Deliverer(ctx);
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
  }: Errand): Omit<Input, 'id'> {
    const { id, agent, audience, frozen } = history.conversation(rest.conversation)!;
    if (frozen) throw new Error('A subagent cannot set up work for later.');
    if (audience === 'shared' && kind !== 'reminder') throw new Error('This chat can have only reminders.');
    if ((kind === 'script' || kind === 'watch') && !script?.argv[0])
      throw new Error(`A ${kind} needs a command.`);

    const common = { ...rest, origin, replyTo: to, engine: kind, data: script ?? { tail } };
    // A reminder is on time even while a turn is running.
    if (kind === 'reminder') return { ...common, mode: 'now' };
    if (kind === 'main') return common;
    const aside = history.open({ id: `${agent}/${name}`, agent, audience, asideOf: id, scratch });
    return { ...common, conversation: aside.id };
  }

  async function ended(id: string): Promise<Receipt> {
    const receipt = inbox.receipt(id)!;
    if (receipt.reply !== undefined) return receipt;
    if (!waiters.has(id)) waiters.set(id, Promise.withResolvers());
    return waiters.get(id)!.promise;
  }

  function release(id: string): void {
    waiters.get(id)?.resolve(inbox.receipt(id)!);
    waiters.delete(id);
  }

  function turnOf(run: string): ScriptRun {
    const turn = runs.get(run);
    if (!turn) throw new Error('The run of the script that $CLAW_RUN names has ended.');
    return turn;
  }

  const errands: Errands = {
    input,
    ended,
    turnOf,
    deliver: (...turns) => deliverer.deliver(turns),
    ownerAddress: (agent, channel) => ownerAddress(ctx, agent, channel),
    preferredAddress: (agent, channel) => preferredAddress(ctx, agent, channel),
    lastingAddress: (turn) => lastingAddress(ctx, turn),
    announce: (announcement) => announce(ctx, announcement),
    runScript: async (turn, script) =>
      (await import('./script.ts')).runScript(ctx, { runs, deliverer, errands }, turn, script),
    pinScripts: (given) => pins.pin(given),
    writable: () => [...writable(ctx), ...(skills?.writable() ?? [])],
    exposure: (script, among = errands.writable()) => exposure(ctx.use('host').home, among, script),
  };
  const pins = new Pins(ctx, errands);
  ctx.provide('errands', errands);
  addEngines(ctx, errands, pins);
  ctx.add('engines', 'announced', async (turn) => appendAnnouncement(ctx, turn));

  ctx.add('listeners', 'errand-replies', (receipt) => rememberReply(ctx, receipt));
  ctx.on('finished', ({ input }) => release(input.id));
  ctx.on('draining', () => waiters.keys().forEach(release));
  ctx.on('draining', () => deliverer.drain());
}
