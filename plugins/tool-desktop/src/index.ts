import { setTimeout } from 'node:timers/promises';
import type { Call, Context, Turn } from '@claw/core';
import { findingsOf, forAgent, isOwners, messageOf } from '@claw/core/lib';
import { type Args, inputFor } from './input.ts';
import type manifest from './manifest.ts';
import { Screen } from './screen.ts';

/** For windows to draw what an action did. */
const REDRAW_MS = 200;
const NOTICE =
  'Desktop control works outside the sandbox: the agent can then do all that you can do at that screen.';

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const allowed = new WeakSet<Turn>();
  const settingsOf = (agent: string): typeof ctx.config.desktop => ({
    ...ctx.config.desktop,
    ...forAgent(ctx.config, agent).desktop,
  });

  /** A keyboard reaches a terminal outside the sandbox, and a screenshot shows what no grant covers. */
  async function approve(args: Args, call: Call): Promise<void> {
    const { ask = 'turn' } = settingsOf(call.turn.conversation.agent);
    if (ask === 'never' || (allowed.has(call.turn) && call.rights.mayAsk)) return;
    const lasting = ask === 'turn';
    await ctx.use('policy').approve(call, {
      action: `use your screen, mouse and keyboard, outside the sandbox, ${lasting ? 'until this turn ends' : 'for this'}`,
      detail: JSON.stringify(args),
      lasting,
    });
    if (lasting) allowed.add(call.turn);
  }

  ctx.add('tools', 'desktop', async (args, call) => {
    const { conversation } = call.turn;
    if (!isOwners(call.turn))
      throw new Error("The desktop can be used only in the owner's private conversation.");
    const { enabled, display } = settingsOf(conversation.agent);
    if (!enabled) throw new Error('Desktop control is off for this agent.');
    const screen = new Screen(display, call.signal);
    const size = await screen.size();
    const input = inputFor(args, size);
    await approve(args, call);

    if (input) await screen.send(input).then(() => setTimeout(REDRAW_MS));
    const bytes = await screen.capture(size).catch((error: unknown) => {
      throw new Error(`${input ? 'That was done, but the' : 'The'} screenshot failed. ${messageOf(error)}`);
    });
    const image = ctx.use('history').saveFile(conversation, 'screen.jpg', bytes);
    return { text: `The screen is ${size.width} by ${size.height}.`, images: [image], untrusted: true };
  });

  ctx.add('checks', 'desktop', () => {
    const enabled = host
      .agents()
      .map(settingsOf)
      .filter((settings) => settings.enabled);
    return findingsOf(enabled, ({ display }) => new Screen(display, ctx.signal).size());
  });

  ctx.add('cli', 'desktop enable', async ({ options, confirm, print }) => {
    const screen = new Screen(options.display ?? ctx.config.desktop.display, ctx.signal);
    await screen.size();
    await confirm(NOTICE);
    // A gateway that runs as a service has no $DISPLAY.
    host.configure([
      [['desktop', 'enabled'], true],
      [['desktop', 'display'], screen.display],
    ]);
    print(`Desktop control is on, for the display ${screen.display}.`);
  });
  ctx.add('cli', 'desktop disable', ({ print }) => {
    host.configure([[['desktop', 'enabled'], false]]);
    print('Desktop control is off.');
  });
}
