// The model's part. It keeps no count of its own: what it does next follows from the request alone.
import type { ChatRequest } from '../fakes/openai.ts';
import { lastSaid } from '../support/telegram.ts';
import { JOB_TEXT } from './jobs.ts';
import type { Order } from './people.ts';

const BULK = 'word '.repeat(500);
const ORDER = /Do order(\d+)\./g;

/** How many calls it has made since the newest message. */
export function stepOf({ messages }: ChatRequest): number {
  return (messages.length - 1 - messages.findLastIndex(({ role }) => role === 'user')) / 2;
}

export function orderIn(request: ChatRequest, orders: Order[]): Order | undefined {
  const [[, number] = []] = request.tools?.length ? lastSaid(request).matchAll(ORDER) : [];
  return orders[number];
}

export function answer(request: ChatRequest, orders: Order[]) {
  const text = JSON.stringify(request.messages);
  if (!request.tools?.length) {
    const { count, last } = ordersKnown(text);
    return `## Summary\n${count} orders, up to number ${last}.`;
  }

  const [order, said, step] = [orderIn(request, orders), lastSaid(request), stepOf(request)];
  if (order) {
    order.seen = true;
    if (!text.includes('not summarised yet')) order.known.push(ordersKnown(text).count);
    const call = order.calls[step];
    return call ? [call] : order.pieces.map((piece) => `${piece} ${BULK}`).join('\n\n');
  }
  if (/^order\d+-chore$/.test(said)) return step === 0 ? [['tally', { mark: said }]] : `${said} is done.`;
  // Without a mark, the tool counts the turn.
  return said === JOB_TEXT && step === 0 ? [['tally', {}]] : 'HEARTBEAT_OK';
}

/** Those that the summary has counted, and the later ones. */
function ordersKnown(text: string) {
  const [count, last] = (/(\d+) orders, up to number (-?\d+)/.exec(text) ?? [0, 0, -1]).slice(1).map(Number);
  const later = Array.from(text.matchAll(ORDER), ([, number]) => Number(number)).filter(
    (each) => each > last,
  );
  return { count: count + later.length, last: Math.max(last, ...later) };
}
