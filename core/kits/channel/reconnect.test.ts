import { expect, test } from 'vitest';
import { keepConnected, retryUntilDone } from './reconnect.ts';

function setUp() {
  const stop = new AbortController();
  const reports: string[] = [];
  const options = { signal: stop.signal, firstWaitMs: 1, report: (problem) => void reports.push(problem) };
  return { stop, reports, options };
}

test('a connection is made again after any end, and only a failure before the stop is reported', async () => {
  const { stop, reports, options } = setUp();
  let connections = 0;
  await keepConnected(options, async () => {
    connections++;
    if (connections === 2) return;
    if (connections === 4) stop.abort();
    throw new Error(`Lost ${connections}`);
  });
  expect([connections, reports]).toEqual([4, ['Lost 1', 'Lost 3']]);
});

test('a final error is reported, and ends the retrying', async () => {
  const { reports, options } = setUp();
  const diagnose = () => ({ problem: 'Banned', final: true });
  await keepConnected({ ...options, diagnose }, () => Promise.reject(new Error('403')));
  expect(reports).toEqual(['Banned']);
});

test('a stop cuts short the wait that the service asked for', async () => {
  const { stop, reports, options } = setUp();
  const diagnose = () => ({ problem: 'Slow down', retryAfterMs: 3_600_000 });
  const running = keepConnected({ ...options, diagnose }, () => Promise.reject(new Error('429')));
  await expect.poll(() => reports).toEqual(['Slow down']);
  stop.abort();
  await running;
  expect(reports).toEqual(['Slow down']);
});

test('work is repeated until it succeeds, and no longer', async () => {
  const { reports, options } = setUp();
  let attempts = 0;
  await retryUntilDone(options, async () => {
    if (++attempts < 3) throw new Error('The disk is full.');
  });
  expect([attempts, reports.length]).toEqual([3, 2]);
});
