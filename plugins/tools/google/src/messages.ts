import { oneLine } from '@claw/core/lib';
import { decodeWords } from 'postal-mime';
import { type GoogleApi, GMAIL } from './api.ts';

export interface GmailMessage {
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

export async function fetchHeaders(
  api: GoogleApi,
  ids: string[],
  signal: AbortSignal,
): Promise<GmailMessage[]> {
  const messages: GmailMessage[] = [];
  for (let at = 0; at < ids.length; at += AT_ONCE) {
    const batch = ids.slice(at, at + AT_ONCE);
    messages.push(
      ...(await Promise.all(
        batch.map((id) =>
          api.request<GmailMessage>(`${GMAIL}/messages/${id}`, { query: HEADERS_ONLY, signal }),
        ),
      )),
    );
  }
  return messages;
}

/** Decoded, and on one line. Empty if the message has none. */
export function readHeader({ payload }: GmailMessage, name: string, length = 2000): string {
  const found = payload?.headers?.find((each) => each.name.toLowerCase() === name.toLowerCase());
  return oneLine(decodeWords(found?.value ?? ''), length);
}
