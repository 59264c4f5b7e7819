// One event of a transcript, in claw's terms.
import type { Message } from '@claw/core';

/** Older versions put what they knew of a message ahead of its text, in blocks of JSON or in brackets. */
const BLOCK = /^[^\n]{1,80}(?:\(untrusted[^\n()]*\):|⟦openclaw:ctx⟧)\n```json\n(.*?)\n```\s*/gms;
const ENVELOPE = /^\[(Telegram|WhatsApp|Discord|Slack|Signal|iMessage) ([^\]\n]*)\]/;
/** OpenClaw's own lines, which may come before either. */
const PREFACE = /^(?:(?:System\b|\[media attached|To send an image).*\n|\n)*/;
const AUTOMATIC = /^(\[cron:|\[OpenClaw heartbeat|Read HEARTBEAT\.md)/;

interface Part {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  arguments?: unknown;
}

interface Event {
  type?: string;
  id?: string;
  timestamp?: string;
  message?: {
    role: string;
    content?: string | Part[];
    timestamp?: number;
    provider?: string;
    model?: string;
    toolCallId?: string;
    isError?: boolean;
    provenance?: { kind?: string };
    __openclaw?: { senderIsOwner?: boolean; senderId?: string; transport?: { channel?: string } };
  };
}

/** What OpenClaw recorded of who wrote a message, and where. */
export interface Speaker {
  id?: string;
  channel?: string;
  isOwner?: boolean;
  inGroup?: boolean;
  /** Nobody wrote it: it is from a job, a heartbeat or another session. */
  isAutomatic?: boolean;
}

export interface Said {
  /** The same wherever OpenClaw has copied the event to. */
  id: string;
  at?: number;
  message: Message;
  speaker?: Speaker;
}

/** Nothing for an event that is no message. Throws if the line is damaged. Reasoning and pictures are left out. */
export function readEvent(line: string): Said | undefined {
  const { type = 'message', id, timestamp, message: given }: Event = JSON.parse(line.trim() || '{}');
  if (type !== 'message' || !given) return undefined;
  const { role, content = [], provider = 'openclaw', model = 'unknown' } = given;
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const text = parts.flatMap((part) => (part.type === 'image' ? '[picture]' : (part.text ?? []))).join('\n');
  const common = {
    id: id ? `${id} ${timestamp}` : line,
    at: Date.parse(timestamp ?? '') || Math.trunc(Number(given.timestamp)) || undefined,
  };

  if (role === 'user')
    return {
      ...common,
      message: { role, text: text.replaceAll(BLOCK, '') },
      speaker: speakerOf(given, text),
    };
  if (role === 'toolResult')
    return {
      ...common,
      message: { role: 'tool', callId: given.toolCallId ?? '', text, failed: given.isError || undefined },
    };
  const calls = parts
    .filter((part) => part.type === 'toolCall')
    .map((part) => ({
      id: part.id ?? '',
      name: part.name ?? '',
      arguments: JSON.stringify(part.arguments ?? {}),
    }));
  if (role !== 'assistant' || (!text && calls.length === 0)) return undefined;
  return { ...common, message: { role, text, calls, model: `${provider}/${model}` } };
}

/** Only a block or envelope at the very start counts, since the sender's own text follows it. */
function speakerOf({ __openclaw: known, provenance }: NonNullable<Event['message']>, text: string): Speaker {
  const opening = text.replace(PREFACE, '');
  if (provenance?.kind && provenance.kind !== 'external_user') return { isAutomatic: true };
  if (known?.senderId || known?.senderIsOwner !== undefined)
    return { id: known.senderId, channel: known.transport?.channel, isOwner: known.senderIsOwner };
  if (AUTOMATIC.test(opening)) return { isAutomatic: true };
  const [block] = opening.matchAll(BLOCK);
  const envelope = ENVELOPE.exec(opening);
  if (block?.index === 0) {
    const id = /^\s*"sender(?:_id)?": "([^"]+)"/m.exec(block[1]!)?.[1];
    const inGroup = /^\s*"(is_group_chat": true|group_(subject|channel)")/m.test(block[1]!);
    return { id, inGroup, isOwner: /^(openclaw-|webchat|cli$|gateway-client$)/.test(id ?? '') || undefined };
  }
  if (!envelope) return {};
  const [, channel, label] = envelope;
  const id = /.*\bid:(\S+)/.exec(label!)?.[1] ?? /^\+\d+/.exec(label!)?.[0];
  return { id, channel: channel!.toLowerCase(), inGroup: /\bid:-|@g\.us|#/.test(label!) };
}
