import { hash } from 'node:crypto';
import type { Address, Attachment, ChannelLimits, ChannelLink, Piece } from '@claw/core';
import { MAX_FILE_BYTES, readToSend } from '@claw/core/lib/attachments';
import { type Api, InputFile } from 'grammy/web';
import { isRefusal, throwSendError } from './account.ts';
import { MAX_MESSAGE_CHARS, measure, toHtml, visibleText } from './html.ts';

/** A forum's first topic. Typing needs this id, and a message is refused with it. */
export const GENERAL_TOPIC = '1';

export const limits: ChannelLimits = {
  length: MAX_MESSAGE_CHARS,
  measure,
  // Telegram asks for at most a message a second in a chat, and twenty a minute in a group.
  intervalMs: (to) => (isGroup(to) ? 3000 : 1000),
};

export class Sender {
  readonly #api: Api;
  readonly #link: ChannelLink;

  constructor(api: Api, link: ChannelLink) {
    this.#api = api;
    this.#link = link;
  }

  async send(piece: Piece): Promise<void> {
    const [file] = piece.files ?? [];
    try {
      await (file ? this.#sendFile(piece, file) : this.#sendText(piece));
    } catch (error) {
      const movedTo = isRefusal(error, 400) && error.parameters.migrate_to_chat_id?.toString();
      if (!movedTo) throwSendError(error);
      this.#link.moved(piece.to.chat, movedTo);
      await this.send({ ...piece, to: { ...piece.to, chat: movedTo } });
    }
  }

  async typing({ chat, thread }: Address): Promise<void> {
    const message_thread_id = thread ? Number(thread) : undefined;
    await this.#api.sendChatAction(chat, 'typing', { message_thread_id }).catch(throwSendError);
  }

  /** Only private chats have drafts. */
  async draft(to: Address, turn: string, text: string): Promise<void> {
    if (isGroup(to)) return;
    const html = toHtml(text);
    const id = hash('sha256', turn, 'buffer').readUInt16BE() + 1;
    await this.#api
      .sendMessageDraft(Number(to.chat), id, html, { ...threadOf(to), parse_mode: 'HTML' })
      .catch(throwSendError);
  }

  async #sendText(piece: Piece): Promise<void> {
    const { to, text } = piece;
    // For a preview Telegram would fetch a URL that the model wrote, with whatever it put there.
    const options = { ...optionsOf(piece), link_preview_options: { is_disabled: true } };
    const html = toHtml(text);
    try {
      await this.#api.sendMessage(to.chat, html, { ...options, parse_mode: 'HTML' });
    } catch (error) {
      if (!isRefusal(error, 400, /entit|text is empty|non-empty/i)) throw error;
      await this.#api.sendMessage(
        to.chat,
        text.length <= MAX_MESSAGE_CHARS ? text : visibleText(html),
        options,
      );
    }
  }

  async #sendFile(piece: Piece, attachment: Attachment): Promise<void> {
    const bytes = await readToSend(
      attachment,
      (size) => size > MAX_FILE_BYTES && 'Telegram takes no file over 50 MB from a bot.',
    );
    // grammy writes the name into a header without quoting it.
    const name = attachment.name.replaceAll(/[;"\\\p{Cc}]/gu, '_');
    const options = { ...optionsOf(piece), caption: piece.text || undefined };
    const upload = (method: ReturnType<typeof methodFor>): Promise<unknown> =>
      this.#api[method](piece.to.chat, new InputFile(bytes, name), options);

    const method = methodFor(attachment.mime);
    try {
      await upload(method);
    } catch (error) {
      // A picture can be too big, too narrow or too odd for a photo. Anything goes as a document.
      if (method === 'sendDocument' || !isRefusal(error, 400)) throw error;
      await upload('sendDocument');
    }
  }
}

function isGroup({ chat }: Address): boolean {
  return chat.startsWith('-');
}

function threadOf(to: Address): { message_thread_id?: number } {
  return !to.thread || (to.thread === GENERAL_TOPIC && isGroup(to))
    ? {}
    : { message_thread_id: Number(to.thread) };
}

function optionsOf({ to, buttons = [] }: Piece): object {
  const keys = buttons.map(({ label, reply }) => ({ text: label, callback_data: reply }));
  // More than three in a row would have their labels cut on a phone.
  const inline_keyboard = keys.length > 3 ? keys.map((key) => [key]) : [keys];
  return { ...threadOf(to), reply_markup: keys.length > 0 ? { inline_keyboard } : undefined };
}

function methodFor(mime: string): 'sendPhoto' | 'sendVideo' | 'sendAudio' | 'sendDocument' {
  if (/^image\/(jpeg|png|webp)$/.test(mime)) return 'sendPhoto';
  if (/^audio\/(mpeg|mp4)$/.test(mime)) return 'sendAudio';
  return mime === 'video/mp4' ? 'sendVideo' : 'sendDocument';
}
