import { oneLine } from '@claw/core/lib';
import { decodeWords } from 'postal-mime';
import { type Api, GMAIL } from './api.ts';

export interface Message {
  id: string;
  threadId: string;
  labelIds?: string[];
  snippet?: string;
  payload?: { headers?: { name: string; value: string }[] };
  raw?: string;
}

export const HEADERS_ONLY = {
  format: 'metadata',
  metadataHeaders: ['From', 'To', 'Reply-To', 'Subject', 'Date', 'Message-ID', 'References'],
};
/** Gmail refuses a user's requests when too many run at once. */
const AT_ONCE = 10;

export async function headersOf(api: Api, ids: string[], signal: AbortSignal): Promise<Message[]> {
  const messages: Message[] = [];
  for (let at = 0; at < ids.length; at += AT_ONCE) {
    const batch = ids.slice(at, at + AT_ONCE);
    messages.push(
      ...(await Promise.all(
        batch.map((id) => api.request<Message>(`${GMAIL}/messages/${id}`, { query: HEADERS_ONLY, signal })),
      )),
    );
  }
  return messages;
}

/** Decoded, and on one line. Empty if the message has none. */
export function header({ payload }: Message, name: string, length = 2000): string {
  const found = payload?.headers?.find((each) => each.name.toLowerCase() === name.toLowerCase());
  return oneLine(decodeWords(found?.value ?? ''), length);
}
