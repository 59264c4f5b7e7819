import type { History, PanelBlock, PanelRequest, Store } from '@claw/core';
import { plural } from '@claw/core/lib';
import { Archive, excerpt, speakerOf } from './archive.ts';

const MAX_ROWS = 50;

export async function panel(store: Store, history: History, { query }: PanelRequest): Promise<PanelBlock[]> {
  const archive = new Archive(store, history);
  if (query) {
    const rows = (await archive.find(query, MAX_ROWS)).map(({ at, conversation, message }) => ({
      title: speakerOf(message),
      text: excerpt(message, query, 300),
      at,
      facts: [conversation],
    }));
    return [{ type: 'list', rows, empty: 'No message holds all of those words.' }];
  }

  const rows = archive
    .contexts()
    .toSorted((a, b) => Date.parse(b.last) - Date.parse(a.last))
    .slice(0, MAX_ROWS)
    .map(({ conversation, context, messages, last }) => ({
      title: conversation,
      at: Date.parse(last),
      facts: [`context ${context}`, plural(messages, 'message')],
    }));
  return [{ type: 'list', title: 'Latest contexts', rows, empty: 'Nothing has been said yet.' }];
}
