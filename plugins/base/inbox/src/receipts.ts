import type { CliRun, Inbox, Outbox } from '@claw/core';
import { listing, oneLine } from '@claw/core/lib';

export function printReceipts(
  run: CliRun<{ limit: number; json?: boolean }>,
  inbox: Inbox,
  outbox: Outbox,
): void {
  const receipts = inbox
    .receipts({ limit: run.options.limit })
    .toReversed()
    .map(({ input: { id, conversation, origin, text }, acceptedAt, status, turn, reply, usage }) => ({
      id,
      conversation,
      origin,
      text,
      acceptedAt: new Date(acceptedAt).toISOString(),
      status,
      reply,
      usage,
      deliveries: turn ? outbox.deliveries(turn) : [],
    }));

  run.print(
    listing(receipts, {
      json: run.options.json,
      empty: 'No message has been received yet.',
      header: ['ACCEPTED', 'CONVERSATION', 'EXECUTION', 'DELIVERY', 'MESSAGE'],
      row: ({ acceptedAt, conversation, status, deliveries, text }) => [
        `${acceptedAt.slice(0, 19)}Z`,
        conversation,
        status,
        [...new Set(deliveries.map((delivery) => delivery.status))].join(', ') || '-',
        oneLine(text, 40),
      ],
    }),
  );
}
