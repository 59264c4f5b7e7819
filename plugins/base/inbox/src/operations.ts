import type { Delivery, Inbox, Input, OperationHandlers, Outbox, Receipt } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { table } from '@claw/core/lib/operations';
import type manifest from './manifest.ts';

export type ListedReceipt = Pick<Input, 'id' | 'conversation' | 'origin' | 'text'> &
  Pick<Receipt, 'status' | 'reply' | 'usage'> & { acceptedAt: string; deliveries: Delivery[] };

export default function operations(inbox: Inbox, outbox: Outbox): OperationHandlers<typeof manifest> {
  function toListed({ input, acceptedAt, status, turn, reply, usage }: Receipt): ListedReceipt {
    const { id, conversation, origin, text } = input;
    const deliveries = turn ? outbox.deliveries(turn) : [];
    return {
      id,
      conversation,
      origin,
      text,
      acceptedAt: new Date(acceptedAt).toISOString(),
      status,
      reply,
      usage,
      deliveries,
    };
  }

  return {
    receipts: {
      run: ({ limit }) => inbox.receipts({ limit }).toReversed().map(toListed),
      show: (receipts) =>
        table(receipts, {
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
    },
  };
}
