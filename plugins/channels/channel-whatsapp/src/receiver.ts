import type { ChannelLink, Inbound } from '@claw/core';
import { backoffMs, messageOf, pause } from '@claw/core/lib';
import { type Contact, isJidGroup, isLidUser, isPnUser, jidDecode, jidNormalizedUser } from 'baileys';
import type { WAMessage, WASocket } from 'baileys';
import { contextOf, filesOf, mediaOf, textOf } from './content.ts';
import { byPhone, isMe, personId } from './ids.ts';
import { SIGNATURE } from './markup.ts';
import type { Network, Settings } from './socket.ts';
import type { Vault } from './vault.ts';

/** On a personal number an older message is backlog. A newer one has only waited out a reconnect. */
const FRESH_MS = 5 * 60_000;

export interface Parts {
  link: ChannelLink<Settings>;
  vault: Vault;
  network: Network;
  signal: AbortSignal;
  /** Tells the owner, in their chat with themselves, that backlog was passed over. */
  tellOfBacklog(chat: string, id: string): Promise<void>;
}

/** Decides which messages are for claw, and hands them over in order until each is committed. */
export class Receiver {
  /** Why the oldest message that is held could not be committed. */
  problem?: string;
  /** Settles when nothing is being handed over. */
  idle: Promise<void> = Promise.resolve();
  readonly #parts: Parts;
  readonly #personal: boolean;
  readonly #told = new WeakSet<WASocket>();

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#personal = parts.link.settings.number === 'personal';
  }

  /** For what baileys announces. Most of it is held already, but not what the phone has sent in its place. */
  take(messages: WAMessage[], socket: WASocket): void {
    try {
      for (const message of messages) if (this.wants(message, socket)) this.#parts.vault.hold(message);
    } catch (error) {
      this.#fail(error);
    }
    this.idle = this.idle.then(() => this.#handOver(socket)).catch(this.#fail);
  }

  /** Whether to hand a message over. The owner is told of backlog that is passed over. */
  wants(message: WAMessage, socket: WASocket): boolean {
    const writtenAt = Number(message.messageTimestamp) * 1000;
    if (!this.#isForClaw(message, socket.user!) || writtenAt + 1000 <= this.#parts.vault.linkedAt)
      return false;
    const backlog = this.#personal && writtenAt < Date.now() - FRESH_MS;
    if (backlog) this.#passOver(message, socket).catch(this.#fail);
    return !backlog;
  }

  readonly #fail = (error: unknown): void => this.#parts.link.report(messageOf(error));

  #isForClaw({ key, message }: WAMessage, me: Contact): boolean {
    const chat = key.remoteJid ?? '';
    const text = textOf(message);
    if (!key.id || (!text && !mediaOf(message))) return false;
    if (!this.#personal) return !key.fromMe && !!(isJidGroup(chat) || isPnUser(chat) || isLidUser(chat));
    // `remoteJidAlt` is no help: on whatever the owner writes, to anyone, it can be the owner's own address.
    return !!key.fromMe && isMe(chat, me) && !text.startsWith(SIGNATURE) && !this.#parts.vault.sent(key.id);
  }

  async #passOver({ key }: WAMessage, socket: WASocket): Promise<void> {
    if (this.#told.has(socket)) return;
    this.#told.add(socket);
    await this.#parts.tellOfBacklog(jidNormalizedUser(socket.user!.id), key.id!);
  }

  async #handOver(socket: WASocket): Promise<void> {
    const { vault, link, signal } = this.#parts;
    let failures = 0;
    while (!signal.aborted) {
      const message = vault.oldestHeld();
      if (!message) return;
      try {
        await link.receive(await this.#inbound(message, socket));
        vault.release(message);
        [failures, this.problem] = [0, undefined];
      } catch (error) {
        link.report((this.problem = messageOf(error)));
        await pause(backoffMs(++failures, 250, 60_000), signal);
      }
    }
  }

  async #inbound({ key, message, pushName }: WAMessage, socket: WASocket): Promise<Inbound> {
    const me = socket.user!;
    const direct = !isJidGroup(key.remoteJid!);
    const [jid, other] = direct ? [key.remoteJid, key.remoteJidAlt] : [key.participant, key.participantAlt];
    const author = key.fromMe ? jidNormalizedUser(me.id) : await byPhone(jid!, other, socket);
    const { mentionedJid, participant, quotedMessage, isForwarded } = contextOf(message);
    const mention = mentionedJid?.find((each) => isMe(each, me));
    const written = textOf(message);
    const text = mention ? written.replaceAll(`@${jidDecode(mention)!.user}`, '').trim() || written : written;
    const quoted = textOf(quotedMessage);
    return {
      id: key.id!,
      chat: direct ? author : key.remoteJid!,
      direct,
      addressed: !!mention || isMe(participant, me) || /^\/\w/.test(text),
      sender: { id: personId(author), name: pushName || personId(author) },
      text,
      untrusted: isForwarded || undefined,
      quote: quoted
        ? { sender: personId(await byPhone(participant ?? author, undefined, socket)), text: quoted }
        : undefined,
      files: filesOf(message, this.#parts.network),
    };
  }
}
