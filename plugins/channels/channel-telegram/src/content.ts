// What a Telegram message says and carries, in words that a model can read.
import type { Inbound } from '@claw/core';
import { fenced } from '@claw/core/lib';
import type { Chat, Message, MessageEntity, MessageOrigin, User } from 'grammy/types';

/** The name for each kind of file that comes without one. An animation is also marked as a document. */
const FILE_NAMES = {
  animation: 'animation.mp4',
  document: 'document',
  video: 'video.mp4',
  video_note: 'video-message.mp4',
  voice: 'voice-message.ogg',
  audio: 'audio.mp3',
} as const;

const UNREADABLE = [
  'story',
  'game',
  'checklist',
  'paid_media',
  'invoice',
  'giveaway',
  'rich_message',
] as const;

export function nameOf(author: User | Chat): string {
  if ('title' in author && author.title) return author.title;
  return [author.first_name, author.last_name].filter(Boolean).join(' ');
}

/** It is empty for a notice such as "Ann joined". A forward is labelled, so it is never taken for a command. */
export function textOf(message: Message): string {
  const forwarded = message.forward_origin && `[Forwarded from ${originName(message.forward_origin)}]`;
  const described = describe(message);
  const written = withMarkup(
    message.text ?? message.caption ?? '',
    message.entities ?? message.caption_entities,
  );
  return [forwarded, described && `[${described}]`, written].filter(Boolean).join('\n');
}

export function fileOf(
  message: Message,
): { id: string; name: string; size?: number; voice?: boolean } | undefined {
  // Sizes of a photo come smallest first.
  const photo = message.photo?.at(-1);
  if (photo) return { id: photo.file_id, name: `photo-${message.message_id}.jpg` };
  for (const [kind, fallback] of Object.entries(FILE_NAMES)) {
    const file: { file_id: string; file_name?: string; file_size?: number } | undefined =
      message[kind as keyof typeof FILE_NAMES];
    if (!file) continue;
    const voice = kind === 'voice' || undefined;
    return { id: file.file_id, name: file.file_name ?? fallback, size: file.file_size, voice };
  }
  return undefined;
}

/** `selected` is the part that the person marked, if they marked one. */
export function quoteOf(original: Message, selected?: string): Inbound['quote'] {
  const file = fileOf(original);
  const whole = [file && `[File: ${file.name}]`, textOf(original)].filter(Boolean).join('\n');
  return { sender: nameOf(original.sender_chat ?? original.from ?? original.chat), text: selected ?? whole };
}

function originName(origin: MessageOrigin): string {
  if (origin.type === 'hidden_user') return origin.sender_user_name;
  if (origin.type === 'user') return nameOf(origin.sender_user);
  return nameOf(origin.type === 'chat' ? origin.sender_chat : origin.chat);
}

function describe(message: Message): string | undefined {
  const { sticker, location, venue, contact, poll, dice } = message;
  if (sticker) return `Sticker ${sticker.emoji ?? ''}`.trim();
  if (location) {
    const place = venue ? `${venue.title}, ${venue.address}, at ` : '';
    return `Location: ${place}${location.latitude}, ${location.longitude}`;
  }
  if (contact)
    return `Contact: ${[contact.first_name, contact.last_name, contact.phone_number].filter(Boolean).join(' ')}`;
  if (poll) return `Poll: ${poll.question} ${poll.options.map(({ text }) => text).join(' / ')}`;
  if (dice) return `${dice.emoji} came up ${dice.value}`;
  const kind = UNREADABLE.find((key) => key in message);
  return kind && `A Telegram ${kind.replace('_', ' ')}, which cannot be shown here`;
}

/** Telegram moves the marks of code, and the address behind a link, out of the text. This puts them back. */
function withMarkup(text: string, entities: MessageEntity[] = []): string {
  let result = '';
  let done = 0;
  for (const entity of entities) {
    const end = entity.offset + entity.length;
    const marked = entity.offset >= done && markup(entity, text.slice(entity.offset, end));
    if (!marked) continue;
    result += text.slice(done, entity.offset) + marked;
    done = end;
  }
  return result + text.slice(done);
}

function markup(entity: MessageEntity, text: string): string | undefined {
  if (entity.type === 'text_link') return `[${text}](${entity.url})`;
  if (entity.type === 'pre') return fenced(text, entity.language);
  return entity.type === 'code' ? `\`${text}\`` : undefined;
}
