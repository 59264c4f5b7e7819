import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { ChannelLimits, Piece } from '@claw/core';
import { messageOf, notSent, unlessAborted, within } from '@claw/core/lib';
import { type AnyMessageContent, type BinaryNode, DisconnectReason } from 'baileys';
import { isMe } from './ids.ts';
import { SIGNATURE, toMarkup } from './markup.ts';
import { type Attempt, type Settings, statusOf } from './socket.ts';
import type { Vault } from './vault.ts';

const ACK_MS = 60_000;

export const limits: ChannelLimits = {
  length: 4000,
  measure: (markdown) => SIGNATURE.length + toMarkup(markdown).length,
  intervalMs: () => 1000,
};

export async function send(
  piece: Piece,
  attempt: Attempt | undefined,
  vault: Vault,
  { number }: Settings,
): Promise<void> {
  if (!attempt) throw notSent('when-ready', 'WhatsApp is not connected.');
  const { socket, ended } = attempt;
  const personal = number === 'personal';
  if (personal && !isMe(piece.to.chat, socket.user!))
    throw notSent('never', 'On a personal number, claw writes only in your chat with yourself.');

  const content = await contentOf(piece, personal ? SIGNATURE : '');
  const messageId = `3EB0${hash('sha256', piece.id).slice(0, 18).toUpperCase()}`;
  // `sendMessage` resolves once it has written to the socket, even a dead one. Only the ack shows arrival.
  const ack = Promise.withResolvers<BinaryNode>();
  socket.ws.on(`TAG:${messageId}`, ack.resolve);
  try {
    const sent = await socket.sendMessage(piece.to.chat, content, { messageId }).catch((error: unknown) => {
      throw sendError(error);
    });
    vault.keepSent(messageId, sent!.message!);
    const { attrs } = await within(
      ACK_MS,
      () => unlessAborted(ended, ack.promise),
      'WhatsApp did not acknowledge it.',
    );
    if (attrs.error)
      throw notSent(
        attrs.error === '429' ? 'later' : 'never',
        `WhatsApp refused the message (${attrs.error}).`,
      );
  } finally {
    socket.ws.off(`TAG:${messageId}`, ack.resolve);
  }
}

async function contentOf({ text, files }: Piece, prefix: string): Promise<AnyMessageContent> {
  const [file] = files ?? [];
  // To make a preview, baileys would fetch any address that the model wrote.
  if (!file) return { text: prefix + toMarkup(text), linkPreview: null };
  const bytes = await readFile(file.path).catch((error: unknown) => {
    throw notSent('never', messageOf(error));
  });
  if (['image/jpeg', 'image/png'].includes(file.mime)) return { image: bytes, mimetype: file.mime };
  return { document: bytes, mimetype: file.mime, fileName: file.name };
}

/** These come from the steps before the message is written: the upload, and looking up its recipients. */
function sendError(error: unknown): unknown {
  const reason = messageOf(error);
  if (/^(forbidden|item-not-found)$/.test(reason))
    return notSent('never', `WhatsApp refused the chat: ${reason}.`);
  const early = /^(rate-overlimit|Media upload failed)/.test(reason);
  return early || statusOf(error) === DisconnectReason.connectionClosed ? notSent('later', reason) : error;
}
