import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { ChannelLimits, Piece } from '@claw/core';
import { messageOf, notSent } from '@claw/core/lib';
import { plainText } from '@claw/core/lib/plain';
import { Imsg, RpcError, type Settings } from './imsg.ts';
import type { Journal } from './journal.ts';

/** It allows for macOS asking whether Messages may be controlled. */
const SEND_MS = 180_000;
const INTERNAL_ERROR = -32603;

export const limits: ChannelLimits = { length: 4000, measure: (markdown) => plainText(markdown).length };

export async function send({ to, text, files }: Piece, settings: Settings, journal: Journal): Promise<void> {
  const [file] = files ?? [];
  if (!file) return deliver(to.chat, { text: plainText(text) }, settings, journal);

  // Messages names a file as it is named on disk.
  const folder = await mkdtemp(join(tmpdir(), 'claw-'));
  try {
    const copy = join(folder, basename(file.name));
    await copyFile(file.path, copy).catch((error: unknown) => {
      throw notSent('never', messageOf(error));
    });
    await deliver(to.chat, { text: '', file: copy }, settings, journal);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** imsg serves one request at a time, so each send has a run of its own and never holds up receiving. */
function deliver(
  chat: string,
  content: { text: string; file?: string },
  settings: Settings,
  journal: Journal,
): Promise<void> {
  return Imsg.run(settings, async (imsg) => {
    await imsg.latestChat().catch((error: unknown) => {
      throw notSent('later', messageOf(error));
    });
    const sent = journal.sending(chat, content);
    // By default imsg tries a second transport when the first fails, which could deliver twice.
    const request = { ...content, chat_guid: chat, transport: 'applescript' };
    const { guid } = await imsg.call<{ guid?: string }>('send', request, SEND_MS).catch((error: unknown) => {
      throw sendError(error);
    });
    sent(guid);
  });
}

/** A script that failed in any other way, as by timing out, may have sent the message all the same. */
function sendError(error: unknown): unknown {
  if (!(error instanceof RpcError)) return error;
  const { code, message } = error;
  if (/not authori[sz]ed|\(-1743\)/i.test(message)) {
    return notSent(
      'later',
      'Let claw control Messages, in System Settings > Privacy & Security > Automation.',
    );
  }
  const impossible = /Attachment not found|get chat id|only supported on macOS/.test(message);
  return impossible || code !== INTERNAL_ERROR ? notSent('never', message) : error;
}
