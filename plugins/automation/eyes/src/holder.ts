import type { Call, CliRun, Context } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { need } from '@claw/core/lib/system';
import { commands } from './commands.ts';
import { attend } from './delivery.ts';
import { Journal } from './journal.ts';
import type manifest from './manifest.ts';
import type { Place } from './place.ts';
import { type Args, eyesTool } from './tool.ts';
import { Watches } from './watches.ts';

/** What the plugin does in the process that holds the home. */
export interface Holder {
  /** In the gateway, begins delivering, unless it is already. */
  attend(this: void): void;
  tool(args: Args, call: Call): Promise<string>;
  command(name: keyof typeof commands, run: CliRun): Promise<string>;
}

export async function open(ctx: Context<typeof manifest>, place: Place): Promise<Holder> {
  const host = ctx.use('host');
  const services = {
    history: await need(ctx, 'history'),
    inbox: await need(ctx, 'inbox'),
    outbox: await need(ctx, 'outbox'),
    policy: await need(ctx, 'policy'),
  };
  const journal = new Journal(place.journal);
  ctx.defer(() => journal.close());
  const store = await need(ctx, 'store');
  store.onMove('eyes', (from, to) => journal.relocate(from, to));
  store.onRestore('eyes', () => {
    journal.skipToNow();
    const text =
      'The watches go on from now. What they saw between the backup and its restore is not reported again.';
    if (journal.cursors().length > 0) services.outbox.notifyOwner(`eyes:restored:${Date.now()}`, text);
  });
  const watches = new Watches({ ...services, host, journal, place });

  let attending = false;
  const holder: Holder = {
    attend() {
      if (attending || host.role !== 'gateway' || ctx.signal.aborted) return;
      attending = true;
      ctx.spawn('deliver', () => attend(watches, ctx).finally(() => (attending = false)));
    },
    tool(args, call) {
      const { timeZone } = forAgent(ctx.config, call.turn.conversation.agent);
      return eyesTool(watches, args, call, timeZone).finally(holder.attend);
    },
    command: (name, run) =>
      Promise.try(() => commands[name](watches, run, ctx.config.timeZone)).finally(holder.attend),
  };
  return holder;
}
