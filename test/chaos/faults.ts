// What goes wrong outside claw, by name.
import { chunk } from '../fakes/openai-answers.ts';
import type { Reply } from '../fakes/openai.ts';
import type { Fault } from '../fakes/telegram.ts';

const half = chunk({ content: 'HALF AN ANSWER' });
const halfCall = chunk({
  tool_calls: [
    {
      index: 0,
      id: 'call_half',
      type: 'function',
      function: { name: 'tally', arguments: '{"mark":"half"}' },
    },
  ],
});

async function* stall() {
  yield half;
  await new Promise(() => {});
}

export const MODEL_FAULTS: [string, () => Reply][] = [
  ['429', () => ({ status: 429, headers: { 'retry-after-ms': '100' } })],
  ['broken stream', () => ({ chunks: [half, halfCall], end: 'reset' })],
  ['5xx', () => ({ status: 503 })],
  ['stalled stream', () => ({ chunks: stall() })],
  ['stream without an end', () => ({ chunks: [half, halfCall], end: 'silently' })],
];

const flood = { code: 429, description: 'Too Many Requests: retry after 1', parameters: { retry_after: 1 } };
const badGateway = { code: 502, description: 'Bad Gateway' };

export const CHANNEL_FAULTS: Record<string, [string, Fault][]> = {
  sendMessage: [
    ['send with a lost answer', 'lose'],
    ['send with 429', flood],
    ['dropped send', 'drop'],
    ['send with 502', badGateway],
  ],
  getUpdates: [
    ['poll with a lost answer', 'lose'],
    ['dropped poll', 'drop'],
    ['poll with 429', flood],
  ],
};

/** Returns a source that gives each fault in turn, one in every so many times and by chance some in a row. */
export function nowAndThen<Kind>(faults: Kind[], random, every: number): () => Kind | undefined {
  let [asked, given, inARow] = [0, 0, false];
  return () => {
    inARow = ++asked % every === 0 || (inARow && random(3) === 0);
    return inARow ? faults[given++ % faults.length] : undefined;
  };
}
