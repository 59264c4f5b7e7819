import type { Host, Message } from '../../contracts/index.ts';

/** A message with no secret in its words. A provider's opaque data is signed, so it stays as it is. */
export function maskedMessage(host: Host, message: Message): Message {
  const text = host.redact(message.text);
  if (message.role === 'tool') return { ...message, text };
  if (message.role === 'user') return { ...message, text, note: message.note && host.redact(message.note) };
  const calls = message.calls.map((call) => ({ ...call, arguments: host.redact(call.arguments) }));
  return { ...message, text, calls };
}
