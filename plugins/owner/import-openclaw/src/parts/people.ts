import { expectedSenderId } from '@claw/core/lib';
import type { ImportPlan } from '../plan.ts';
import { type Account, accountsOf, plainId, sendersOf } from '../source/accounts.ts';
import type { Link } from './channels.ts';

interface Person {
  kind: string;
  id: string;
}

/** Who OpenClaw talks to, and which of them is the owner. Being paired makes nobody the owner. */
export class People {
  readonly owners: Person[];
  /** The id `*` stands for anyone. */
  readonly guests: Person[];
  readonly inGroups: boolean;

  constructor({ source, run }: ImportPlan) {
    const accounts = accountsOf(source);
    const senders = accounts.flatMap((account) =>
      sendersOf(source, account).map((id) => ({ kind: account.kind, id })),
    );
    const named = run.options.owner ?? source.config.commands?.ownerAllowFrom ?? [];
    this.owners = named
      .flatMap((entry) => {
        const [, prefix, id] = /^(?:([a-z-]+):)?(.*)$/is.exec(source.vault.expand(String(entry)).trim())!;
        const kind = prefix?.toLowerCase().replace(/^tg$/, 'telegram');
        if (run.options.owner && !(id && accounts.some((account) => account.kind === kind)))
          throw new Error(
            `--owner takes one of OpenClaw's channels and your id there, such as telegram:123456789.`,
          );
        return kind
          ? { kind, id: plainId(kind, id!) }
          : senders.filter((sender) => sender.id === plainId(sender.kind, id!));
      })
      .filter(({ id }) => id !== '*');
    this.guests = senders.filter(({ kind, id }) => !this.isOwner(kind, id));
    this.inGroups = accounts.some(
      ({ config }) => config.groups ?? config.guilds ?? config.channels ?? config.groupPolicy === 'open',
    );
  }

  /** Older transcripts do not say which channel an id is from. */
  isOwner(kind: string | undefined, id: string): boolean {
    return this.owners.some(
      (owner) => owner.kind === (kind ?? owner.kind) && owner.id === plainId(owner.kind, id),
    );
  }
}

export async function planPeople(plan: ImportPlan, people: People, links: Link[]): Promise<void> {
  for (const { account, channel } of links) {
    if (!channel) continue;
    const owners =
      account.dmPolicy === 'disabled' ? [] : people.owners.filter(({ kind }) => kind === account.kind);
    for (const id of new Set([...owners.map((owner) => owner.id), ...sendersOf(plan.source, account)]))
      await planSender(plan, account, channel, id, people.isOwner(account.kind, id));
    await planGroups(plan, account, channel);
  }
  const [guest] = people.guests.filter(({ id }) => id !== '*');
  if (people.owners.length === 0 && guest) {
    plan.advice.add(
      'OpenClaw names no owner, so every sender is a guest and what they said stays out of your memory. ' +
        `If one of them is you, import with \`--owner ${guest.kind}:ID\`, now or later.`,
    );
  }
}

async function planSender(
  plan: ImportPlan,
  { kind }: Account,
  channel: string,
  id: string,
  isOwner: boolean,
): Promise<void> {
  if (id === '*')
    return plan.leave(
      `Open DMs on ${channel}`,
      'claw answers only those whom you admit. Others get a pairing code.',
    );
  const expected = expectedSenderId(
    id,
    plan.ctx.list('channels').find(({ name }) => name === kind)?.declaration,
  );
  if (expected)
    return plan.leave(`The sender ${id} on ${channel}`, `an id must be ${expected}. They can pair again.`);

  const key = `${isOwner ? 'owner' : 'guest'} ${channel} ${id}`;
  const standing = await plan.ask('standing', { channel, chat: id });
  // Only `--owner` changes the standing of someone whom claw knows already.
  if (standing === 'owner' || (standing === 'admitted' && !(isOwner && plan.run.options.owner))) return;
  // On Telegram a DM has the id of its person.
  const flags = [...(isOwner ? ['--owner'] : []), ...(kind === 'telegram' ? ['--chat', id] : [])];
  const why = plan.run.options.owner ? '--owner' : "OpenClaw's commands.ownerAllowFrom";
  plan.add({
    topic: 'People',
    key,
    text: `${id} on ${channel}: ${isOwner ? `THE OWNER, with all your rights, as ${why} says` : 'a guest'}`,
    take: () => plan.claw('pair', 'add', ...flags, '--', channel, id),
  });
}

/** claw admits all of a group or none of it, so only a group that was open to all its members comes along. */
async function planGroups(plan: ImportPlan, { kind, config }: Account, channel: string): Promise<void> {
  const leave = (what: string): void =>
    plan.leave(`${what} on ${channel}`, 'claw answers only you there, until you send /allow in a group.');
  if (config.guilds ?? config.channels ?? (!config.groups && config.groupPolicy === 'open'))
    leave('The rules for groups');
  for (const [given, { enabled, allowFrom, groupPolicy = config.groupPolicy }] of Object.entries(
    config.groups ?? {},
  )) {
    const id = plainId(kind, given);
    if (enabled === false || config.groupPolicy === 'disabled') continue;
    if (id === '*' || groupPolicy !== 'open' || allowFrom)
      leave(id === '*' ? 'The rules for groups' : `The members of the group ${id}`);
    else if ((await plan.ask('standing', { channel, chat: id })) === 'stranger') {
      plan.add({
        topic: 'People',
        key: `group ${channel} ${id}`,
        text: `${id} on ${channel}: a group, whose members are guests`,
        take: () => plan.claw('pair', 'add', '--group', '--', channel, id),
      });
    }
  }
}
