import type { Inbox, Outbox, PanelBlock, PanelRow } from '@claw/core';
import { oneLine } from '@claw/core/lib';

const TONES = {
  answered: 'good',
  failed: 'bad',
  interrupted: 'bad',
  stopped: 'warn',
  pending: undefined,
  running: undefined,
} as const;

export function panel(inbox: Inbox, outbox: Outbox): PanelBlock[] {
  const rows = inbox.receipts({ limit: 50 }).map(({ input, acceptedAt, status, turn }): PanelRow => {
    const deliveries = turn ? outbox.deliveries(turn) : [];
    const fates = deliveries.map(({ to, status }) => `${to.channel}: ${status}`);
    return {
      title: oneLine(input.text, 100) || 'No text',
      text: deliveries.find(({ status, problem }) => problem && status !== 'delivered')?.problem,
      at: acceptedAt,
      facts: [input.conversation, ...new Set(fates)],
      badge: { text: status, tone: TONES[status] },
    };
  });
  return [
    {
      type: 'list',
      title: 'Accepted, executed and delivered',
      rows,
      empty: 'No message has been received yet.',
    },
  ];
}
