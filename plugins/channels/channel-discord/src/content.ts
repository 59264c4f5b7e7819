// What a Discord message says and carries, in words that a model can read.
import type { Inbound } from '@claw/core';
import { fileTooLarge, MAX_FILE_BYTES, receiveFile } from '@claw/core/lib/attachments';
import {
  type APIAttachment,
  type APIMessage,
  type APIUser,
  MessageFlags,
  MessageType,
} from 'discord-api-types/v10';

const MAX_DOWNLOAD_MS = 180_000;

export interface Bot {
  id: string;
  /** Each server gives the bot a role of the same name, which people often mention by mistake. */
  roles: Set<string>;
  commands: readonly { name: string }[];
}

export function senderOf({ id, username, global_name }: APIUser): Inbound['sender'] {
  return { id, name: global_name ?? username };
}

/** Nothing for a notice such as "Ann joined", or for a bot: two that answer each other would never stop. */
export function readContent(message: APIMessage, bot: Bot): Omit<Inbound, 'chat' | 'direct'> | undefined {
  const { id, type, author, mentions, mention_roles, referenced_message: original } = message;
  if (author.bot || message.webhook_id || ![MessageType.Default, MessageType.Reply].includes(type))
    return undefined;

  // A command may follow the mention.
  const opening = new RegExp(`^\\s*<@[!&]?(${[bot.id, ...bot.roles].join('|')})>\\s*(?=\\S)`);
  const text = textOf({ ...message, content: message.content.replace(opening, '') });
  const voice = !!((message.flags ?? 0) & MessageFlags.IsVoiceMessage);
  const files = filesOf(message).map((file) => ({ name: file.filename, voice, load: () => download(file) }));
  if (!text && files.length === 0) return undefined;

  const addressed =
    [original?.author, ...mentions].some((user) => user?.id === bot.id) ||
    mention_roles.some((role) => bot.roles.has(role)) ||
    bot.commands.some(({ name }) => text.split(/\s/, 1)[0] === `/${name}`);
  const untrusted = !!message.message_snapshots?.length || undefined;
  return {
    id,
    sender: senderOf(author),
    text,
    files,
    addressed,
    untrusted,
    quote: original ? quoteOf(original) : undefined,
  };
}

/** A forward is labelled, so it is never taken for a command. */
function textOf({ content, mentions, message_snapshots = [], sticker_items = [], poll }: APIMessage): string {
  const written = content.replaceAll(/<@!?(\d+)>/g, (mention, id) => {
    const user = mentions.find((each) => each.id === id);
    return user ? `@${senderOf(user).name}` : mention;
  });
  const answers = poll?.answers.map(({ poll_media }) => poll_media.text).join(' / ');
  return [
    ...message_snapshots.map(({ message }) => `[Forwarded]\n${message.content}`),
    ...sticker_items.map(({ name }) => `[Sticker ${name}]`),
    poll && `[Poll: ${poll.question.text} ${answers}]`,
    written,
  ]
    .filter(Boolean)
    .join('\n');
}

function filesOf({ attachments, message_snapshots = [] }: APIMessage): APIAttachment[] {
  return [...attachments, ...message_snapshots.flatMap(({ message }) => message.attachments)];
}

function quoteOf(original: APIMessage): Inbound['quote'] {
  const files = filesOf(original).map(({ filename }) => `[File: ${filename}]`);
  return { sender: senderOf(original.author).name, text: [...files, textOf(original)].join('\n').trim() };
}

/** The address is signed, so the request carries no token. */
async function download({ url, size }: APIAttachment): Promise<Uint8Array> {
  if (size > MAX_FILE_BYTES) throw fileTooLarge();
  const response = await fetch(url, { signal: AbortSignal.timeout(MAX_DOWNLOAD_MS) });
  if (!response.ok) throw new Error(`Discord answered the download with status ${response.status}.`);
  return receiveFile(response.body);
}
