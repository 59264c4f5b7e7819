import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { ChannelLimits, Piece } from '@claw/core';
import { type SendFailure, sortSendError } from '@claw/core/lib/channel';
import { toPlainText } from '@claw/core/lib/markdown';
import { Imsg, RpcError, type Settings } from './imsg.ts';
import type { AccountState } from './state.ts';

/** @limit The length of one message on iMessage. A longer reply is split. */
const MAX_MESSAGE_CHARS = 4000;
/** It allows for macOS asking whether Messages may be controlled. */
const MAX_SEND_MS = 180_000;
const INTERNAL_ERROR = -32603;

export const limits: ChannelLimits = {
  length: MAX_MESSAGE_CHARS,
  measure: (markdown) => toPlainText(markdown).length,
};

export async function send(
  { to, text, files }: Piece,
  settings: Settings,
  state: AccountState,
): Promise<void> {
  const [file] = files ?? [];
  if (!file) return deliver(to.chat, { text: toPlainText(text) }, settings, state);

  // Messages names a file as it is named on disk.
  const folder = await mkdtemp(join(tmpdir(), 'claw-'));
  try {
    const copy = join(folder, basename(file.name));
    await copyFile(file.path, copy).catch((error: unknown) => {
      throw sortSendError(error, { refusal: 'rejected' });
    });
    await deliver(to.chat, { text: '', file: copy }, settings, state);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** imsg serves one request at a time, so each send has a run of its own and never holds up receiving. */
function deliver(
  chat: string,
  content: { text: string; file?: string },
  settings: Settings,
  state: AccountState,
): Promise<void> {
  return Imsg.run(settings, async (imsg) => {
    await imsg.latestChat().catch((error: unknown) => {
      throw sortSendError(error, { beforeMessage: true });
    });
    const sent = state.sending(chat, content);
    // By default imsg tries a second transport when the first fails, which could deliver twice.
    const request = { ...content, chat_guid: chat, transport: 'applescript' };
    const { guid } = await imsg
      .call<{ guid?: string }>('send', request, MAX_SEND_MS)
      .catch((error: unknown) => {
        throw sortSendError(error, describeFailure(error));
      });
    sent(guid);
  });
}

/** A script that failed in any other way, as by timing out, may have sent the message all the same. */
function describeFailure(error: unknown): SendFailure {
  if (!(error instanceof RpcError)) return {};
  const { code, message } = error;
  if (/not authori[sz]ed|\(-1743\)/i.test(message)) {
    const reason = 'Let claw control Messages, in System Settings > Privacy & Security > Automation.';
    return { reason, refusal: 'unauthorized' };
  }
  const impossible = /Attachment not found|get chat id|only supported on macOS/.test(message);
  return impossible || code !== INTERNAL_ERROR ? { refusal: 'rejected' } : {};
}
