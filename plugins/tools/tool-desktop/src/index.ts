import { setTimeout } from 'node:timers/promises';
import type { Call, Context } from '@claw/core';
import { forAgent, messageOf } from '@claw/core/lib';
import { holdsCardNumber, isOwners } from '@claw/core/lib/conversation';
import { findingsOf } from '@claw/core/lib/system';
import { type DesktopArgs, toScreenInput } from './input.ts';
import type manifest from './manifest.ts';
import { Screen } from './screen.ts';

/** For windows to draw what an action did. */
const REDRAW_MS = 200;
const NOTICE =
  'Desktop control works outside the sandbox: the agent can then do all that you can do at that screen.';

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const settingsOf = (agent: string): typeof ctx.config.desktop => ({
    ...ctx.config.desktop,
    ...forAgent(ctx.config, agent).desktop,
  });

  /** A keyboard reaches a terminal outside the sandbox, and a screenshot shows what no grant covers. */
  async function approve(args: DesktopArgs, call: Call, picture: () => Promise<Uint8Array>): Promise<void> {
    const policy = ctx.use('policy');
    const { ask = 'turn' } = settingsOf(call.turn.conversation.agent);
    const paying = holdsCardNumber(args.text ?? '');
    if (ask !== 'never') {
      await policy.approve(call, {
        action: 'use your screen, mouse and keyboard, outside the sandbox',
        detail: JSON.stringify(paying ? { ...args, text: '(a card number)' } : args),
        covers: ask === 'turn' ? { subject: 'desktop', until: 'task' } : undefined,
      });
    }
    if (!paying) return;
    // A screen does not say which of its fields are for paying.
    const files = [ctx.use('history').saveFile(call.turn.conversation, 'screen.jpg', await picture())];
    await policy.confirm(call, {
      action: 'type a card number on your screen',
      detail: 'It goes to the field that has the focus.',
      files,
    });
  }

  ctx.add('tools', 'desktop', async (args, call) => {
    const { conversation } = call.turn;
    if (!isOwners(call.turn))
      throw new Error("The desktop can be used only in the owner's private conversation.");
    const { enabled, display } = settingsOf(conversation.agent);
    if (!enabled) throw new Error('Desktop control is off for this agent.');
    const screen = new Screen(display, call.signal);
    const size = await screen.size();
    const input = toScreenInput(args, size);
    await approve(args, call, () => screen.capture(size));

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

  ctx.add('operations', 'desktop enable', async ({ display }, { confirm }) => {
    const screen = new Screen(display ?? ctx.config.desktop.display, ctx.signal);
    await screen.size();
    await confirm(NOTICE);
    // A gateway that runs as a service has no $DISPLAY.
    host.configure([
      [['desktop', 'enabled'], true],
      [['desktop', 'display'], screen.display],
    ]);
    return `Desktop control is on, for the display ${screen.display}.`;
  });
  ctx.add('operations', 'desktop disable', () => {
    host.configure([[['desktop', 'enabled'], false]]);
    return 'Desktop control is off.';
  });
}
