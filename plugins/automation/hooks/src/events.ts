// The `event` trigger. Only what people say causes an event, so hooks cannot loop.
import type { Input, Receipt } from '@claw/core';
import { clip, messageOf } from '@claw/core/lib';
import type { Ctx, Hook } from './jobs.ts';

/** @limit The text of a message or a reply in the event that a hook gets. */
const MAX_TEXT_CHARS = 20_000;

interface HookEvent extends Partial<
  Pick<Input, 'conversation' | 'origin' | 'sender' | 'text' | 'untrusted'>
> {
  event: Hook['on'];
  /** The same event never runs a hook twice. */
  id: string;
  agent?: string;
  channel?: string;
  reply?: string;
}

/** Fires the hooks for as long as the gateway runs. */
export function listen(ctx: Ctx): void {
  ctx.on('activity', ({ turn, activity }) => {
    if (activity.type !== 'started') return;
    for (const input of turn.inputs) if (input.kind === 'message') fireForInput(ctx, 'message', input);
  });
  ctx.on('draining', async () => {
    const inputs = fire(ctx, { event: 'stop', id: crypto.randomUUID() });
    await Promise.all(inputs.map((input) => ctx.use('jobs').ended(input)));
    await ctx.use('outbox').flush();
  });
  fire(ctx, { event: 'start', id: crypto.randomUUID() });
}

export function fireForEnding(ctx: Ctx, { input, status, turn, reply }: Receipt): void {
  if (input.kind !== 'message') return;
  // A message that steered a running turn began none of its own.
  if (turn !== input.id) fireForInput(ctx, 'message', input);
  else if (status !== 'stopped') fireForInput(ctx, status === 'answered' ? 'reply' : 'failure', input, reply);
}

export function fireForInput(ctx: Ctx, event: Hook['on'], input: Input, reply?: string): void {
  const { id, conversation, origin, sender, replyTo, untrusted } = input;
  if (origin !== 'owner' && origin !== 'guest') return;
  const { agent, audience } = ctx.use('history').conversation(conversation)!;
  const said = { text: clip(input.text, MAX_TEXT_CHARS), reply: reply && clip(reply, MAX_TEXT_CHARS) };
  const channel = replyTo?.channel;
  // Other people's words must not steer a turn that has the owner's tools.
  const external = audience === 'shared';
  fire(ctx, { event, id, agent, conversation, origin, sender, channel, untrusted, ...said }, external);
}

/** Returns the inputs of the runs. A hook that cannot run never disturbs the event's turn. */
function fire(ctx: Ctx, event: HookEvent, external = false): string[] {
  const jobs = ctx.use('jobs');
  return ctx.config.hooks.flatMap((hook, index) => {
    const job = `hook:${index + 1}`;
    const isForAnotherAgent = hook.agent && event.agent && hook.agent !== event.agent;
    if (hook.on !== event.event || isForAnotherAgent || !jobs.get(job)) return [];
    try {
      const run = jobs.fire(job, {
        id: `${job}:${event.event}:${event.id}`,
        event,
        agent: event.agent,
        external,
        // A reply may repeat whatever its turn has read.
        trusted: !external && !event.untrusted && !event.reply,
        urgent: event.event === 'stop',
      });
      return run?.input ?? [];
    } catch (error) {
      ctx.log.warn(`Hook ${index + 1} (on ${hook.on}) did not run: ${messageOf(error)}`);
      return [];
    }
  });
}
