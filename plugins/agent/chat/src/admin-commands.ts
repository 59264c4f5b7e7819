import type { Context } from '@claw/core';
import { fenced } from '@claw/core/lib';
import { isOwnerAlone } from './command-runner.ts';
import type manifest from './manifest.ts';
import type { Pairings } from './pairings.ts';

/** The chat commands that decide who may talk to claw, and `/restart`. */
export function addAdminCommands(ctx: Context<typeof manifest>, pairings: Pairings): void {
  // The short spellings of `/pair list` and `/pair approve`.
  ctx.add('commands', 'pair', async (text) => {
    const { approveCode, listPairings, showPairings } = await import('./operations.ts');
    if (text === '') return fenced(showPairings(listPairings(pairings)));
    if (/^\w+$/.test(text)) return approveCode(pairings, text);
    throw new Error('Write `/pair`, `/pair CODE` to admit a guest, or `/pair revoke CHANNEL ID`.');
  });

  ctx.add('commands', 'allow', (text, turn) => {
    if (isOwnerAlone(turn)) throw new Error('Send /allow in the group that you want to admit.');
    const { channel, chat } = turn.inputs[0]!.replyTo!;
    if (text.toLowerCase() === 'off') {
      pairings.revoke(channel, chat);
      return 'I now answer only my owner in this group.';
    }
    if (text) throw new Error('Write `/allow` or `/allow off`.');
    pairings.admit({ channel, id: chat, role: 'group', name: '', chat: null });
    return 'Everyone in this group can now talk to me: mention me, or reply to me.';
  });

  ctx.add('commands', 'restart', () => {
    ctx.use('host').restart();
    return 'Restarting. Messages sent meanwhile are kept.';
  });
}
