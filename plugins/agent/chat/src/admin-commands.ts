import type { Context } from '@claw/core';
import { expectedSenderId, fenced, kindOf, listing } from '@claw/core/lib';
import { ownerIsAlone } from './command-engine.ts';
import type manifest from './manifest.ts';
import type { Pairings } from './people.ts';

/** The commands that decide who may talk to claw, in the chat and on the command line. */
export function addAdminCommands(ctx: Context<typeof manifest>, people: Pairings): void {
  function table(json?: boolean): string {
    const entries = [
      ...people.list().map(({ channel, id, name, role }) => ({ channel, id, name, role, code: undefined })),
      ...people
        .waiting()
        .map(({ channel, id, name, code }) => ({ channel, id, name, role: 'waiting', code })),
    ];
    return listing(entries, {
      json,
      empty: 'Nobody is paired or waiting. Whoever writes to one of your channels gets a code.',
      header: ['CHANNEL', 'ID', 'ROLE', 'NAME'],
      row: ({ channel, id, role, name, code }) => [channel, id, code ? `waiting with ${code}` : role, name],
    });
  }

  function approve(code: string, owner?: boolean): string {
    return admitted(people.approve(code, owner ? 'owner' : 'guest'), owner);
  }

  function revoke(channel: string, id: string): string {
    if (!people.revoke(channel, id)) throw new Error(`${id} is not admitted on ${channel}.`);
    return `${id} on ${channel} is no longer admitted.`;
  }

  ctx.add('cli', 'pair list', ({ options, print }) => print(table(options.json)));
  ctx.add('cli', 'pair approve', ({ args: [code], options, print }) => print(approve(code!, options.owner)));
  ctx.add('cli', 'pair revoke', ({ args: [channel, id], print }) => print(revoke(channel!, id!)));
  ctx.add('cli', 'pair add', ({ args: [channel = '', id = ''], options: { owner, chat, group }, print }) => {
    if (!(channel in ctx.config.channels))
      throw new Error(`There is no channel "${channel}". See \`claw channel list\`.`);
    if (group) {
      if (owner || chat) throw new Error('--group goes with neither --owner nor --chat.');
      people.admit({ channel, id, role: 'group', name: '', chat: null });
      return print(`Admitted the group ${id} on ${channel}.`);
    }
    const expected = expectedSenderId(id, kindOf(channel, ctx.list('channels'))?.declaration);
    if (expected) throw new Error(`An id on ${channel} must be ${expected}.`);
    people.admit({
      channel,
      id,
      name: '',
      chat: null,
      ...people.get(channel, id),
      ...(chat && { chat }),
      role: owner ? 'owner' : 'guest',
    });
    print(admitted({ channel, id }, owner));
  });

  // A chat can admit only guests. Making another owner takes the machine's own terminal.
  ctx.add('commands', 'pair', (text) => {
    if (text === '') return fenced(table());
    const [, channel, id] = /^revoke\s+(\S+)\s+(\S+)$/i.exec(text) ?? [];
    if (channel && id) return revoke(channel, id);
    const [, code] = /^(?:approve\s+)?(\w+)$/i.exec(text) ?? [];
    if (code) return approve(code);
    throw new Error('Write `/pair`, `/pair CODE` to admit a guest, or `/pair revoke CHANNEL ID`.');
  });

  ctx.add('commands', 'allow', (text, turn) => {
    if (ownerIsAlone(turn)) throw new Error('Send /allow in the group that you want to admit.');
    const { channel, chat } = turn.inputs[0]!.replyTo!;
    if (text.toLowerCase() === 'off') {
      people.revoke(channel, chat);
      return 'I now answer only my owner in this group.';
    }
    if (text) throw new Error('Write `/allow` or `/allow off`.');
    people.admit({ channel, id: chat, role: 'group', name: '', chat: null });
    return 'Everyone in this group can now talk to me: mention me, or reply to me.';
  });

  ctx.add('commands', 'restart', () => {
    ctx.use('host').restart();
    return 'Restarting. Messages sent meanwhile are kept.';
  });
}

function admitted({ channel, id }: { channel: string; id: string }, owner?: boolean): string {
  return `Admitted ${id} on ${channel} as ${owner ? 'the owner' : 'a guest'}.`;
}
