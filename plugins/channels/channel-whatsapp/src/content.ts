import type { Inbound } from '@claw/core';
import { receiveFile } from '@claw/core/lib/attachments';
import { getContentType, type MediaType, normalizeMessageContent, type proto } from 'baileys';
import type { Network } from './socket.ts';

const MEDIA_HOST = 'mmg.whatsapp.net';
const MEDIA_TYPES = ['image', 'video', 'audio', 'document', 'sticker'] as const;

type Media = proto.Message.IDocumentMessage & Pick<proto.Message.IAudioMessage, 'ptt'>;
type Message = proto.IMessage | null | undefined;

/** Empty for what is no message to a person, such as a reaction, an edit or a deletion. */
export function textOf(message: Message): string {
  const content = normalizeMessageContent(message) ?? {};
  const { conversation, extendedTextMessage, locationMessage: place, contactMessage } = content;
  if (place)
    return `Location: ${place.degreesLatitude}, ${place.degreesLongitude} ${place.name ?? ''}`.trim();
  return (
    conversation ||
    extendedTextMessage?.text ||
    mediaOf(message)?.media.caption ||
    contactMessage?.vcard ||
    ''
  );
}

export function contextOf(message: Message): proto.IContextInfo {
  const content = normalizeMessageContent(message);
  const type = getContentType(content);
  return (type && (content![type] as Media | undefined)?.contextInfo) || {};
}

export function mediaOf(message: Message): { type: MediaType; media: Media } | undefined {
  const content = normalizeMessageContent(message) ?? {};
  const type = MEDIA_TYPES.find((each) => content[`${each}Message`]);
  return type && { type, media: content[`${type}Message`]! };
}

export function filesOf(message: Message, network: Network): Inbound['files'] {
  const { type, media } = mediaOf(message) ?? {};
  if (!type || !media) return [];
  const extension = /\/(\w+)/.exec(media.mimetype ?? '')?.[1] ?? 'bin';
  const name = media.fileName || `${type}.${extension}`;
  return [{ name, voice: media.ptt || undefined, load: () => download(type, media, network) }];
}

/** The sender writes the file's address and size, so neither is believed. */
async function download(
  type: MediaType,
  { directPath, mediaKey }: Media,
  network: Network,
): Promise<Uint8Array> {
  if (!directPath?.startsWith('/')) throw new Error('it is not on a server of WhatsApp.');
  const stream = await network.download({ directPath, mediaKey }, type, { host: MEDIA_HOST });
  const timer = setTimeout(() => stream.destroy(new Error('its download took too long.')), 180_000);
  return receiveFile(stream).finally(() => clearTimeout(timer));
}
