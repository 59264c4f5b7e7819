// Once the provider's cache has expired, the next request is billed whole anyway. That is the moment at which old
// and large results and arguments give way to a pointer, which `recall` follows.
import type { Call, History, Message, StoredMessage, ToolResult } from '@claw/core';
import { clip } from '@claw/core/lib';
import { parseArguments } from './arguments.ts';

/** @limit A result or an argument that stays in the context after a pause. A longer one is set aside. */
const MAX_KEPT_CHARS = 1200;
const OPENING_CHARS = 160;
const KEPT_TURNS = 2;
const POINTER = /\[Set aside: \d+ more characters\. To see them: tools /;

/** The id of the last message before the newest turns, which stay whole. */
export function lastIdToSetAside(stored: readonly StoredMessage[]): number | undefined {
  const answered = stored.flatMap(({ turn, message }) => (message.role === 'assistant' ? turn : []));
  const kept = [...new Set(answered)].slice(-KEPT_TURNS);
  return stored[stored.findIndex(({ turn }) => turn === kept[0]) - 1]?.id;
}

/** Instructions, such as a loaded skill, stay. */
export function setAside(stored: StoredMessage): StoredMessage {
  const { id, message } = stored;
  if (
    message.role === 'tool' &&
    !message.keep &&
    (message.text.length > MAX_KEPT_CHARS || message.images?.length)
  )
    return { ...stored, message: { ...message, text: pointerTo(id, message.text), images: undefined } };
  if (message.role !== 'assistant') return stored;

  const shorten = (_key: string, value: unknown): unknown =>
    typeof value === 'string' && value.length > MAX_KEPT_CHARS ? pointerTo(id, value) : value;
  const calls = message.calls.map((call) => {
    const args = call.arguments.length > MAX_KEPT_CHARS && parseArguments(call.arguments);
    return !args || args instanceof Error ? call : { ...call, arguments: JSON.stringify(args, shorten) };
  });
  return { ...stored, message: { ...message, calls } };
}

/** A model that copies an old call must not put the pointer in the place of a file's content. */
export function holdsPointer(text: string): boolean {
  return POINTER.test(text);
}

/** The `recall` tool. */
export function recall(history: History, id: number, { turn }: Call): ToolResult {
  const [found] = history.since(id - 1, 1, turn.conversation.id);
  const message: Message | undefined = found?.id === id ? found.message : undefined;
  if (message?.role === 'tool')
    return { text: message.text, images: message.images, untrusted: found!.exposed };
  if (message?.role !== 'assistant') throw new Error(`Nothing with the id ${id} was set aside here.`);
  return {
    text: message.calls.map((call) => `${call.name} ${call.arguments}`).join('\n'),
    untrusted: found!.exposed,
  };
}

function pointerTo(id: number, text: string): string {
  const opening = clip(text, OPENING_CHARS);
  const call = JSON.stringify({ name: 'recall', arguments: { id } });
  return `${opening}\n[Set aside: ${Math.max(0, text.length - opening.length)} more characters. To see them: tools ${call}]`;
}
