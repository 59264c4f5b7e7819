import fc from 'fast-check';
import { expect, test } from 'vitest';
import { localTime } from '../../lib/clock.ts';
import { catchUp, nextRun, parseClock, parseDuration, rewind } from './schedule.ts';

const HOUR = 3_600_000;
const YORK = 'America/New_York';
const now = Date.parse('2027-03-13T20:00:00-05:00');

test.each([
  ['tomorrow 9:00', '2027-03-14T09:00:00-04:00'],
  ['Tomorrow at 09:00', '2027-03-14T09:00:00-04:00'],
  ['21:15', '2027-03-13T21:15:00-05:00'],
  ['7:00', '2027-03-14T07:00:00-04:00'],
  ['in 8h', '2027-03-14T05:00:00-04:00'],
  ['2027-07-01T09:00', '2027-07-01T09:00:00-04:00'],
  ['2027-07-01T09:00:00.000Z', '2027-07-01T09:00:00Z'],
  ['2027-07-01 09:00+05:30', '2027-07-01T09:00:00+05:30'],
  ['2027-11-07 01:30', '2027-11-07T01:30:00-04:00'],
])('on the eve of summer time in New York, "%s" is %s', (at, moment) => {
  expect(parseClock({ at }, YORK, now)).toEqual({ at: Date.parse(moment) });
});

test.each([
  [{}, 'exactly one'],
  [{ at: '9:00', every: '1h' }, 'exactly one'],
  [{ at: 'soon' }, 'not a time'],
  [{ at: '2027-02-30 09:00' }, 'not a time'],
  [{ at: 'today 9:00' }, 'in the past. It is now Saturday 2027-03-13 20:00'],
  [{ every: '30' }, 'not a length of time'],
  [{ every: '1 month' }, 'not a length of time'],
  [{ every: '0m' }, 'not a length of time'],
  [{ cron: '* * * * * *' }, 'not a cron pattern'],
  [{ cron: '2030-01-01T09:00:00' }, 'not a cron pattern'],
  [{ cron: '0 0 30 2 *' }, 'never comes round'],
])('%j is refused', (text, problem) => {
  expect(() => parseClock(text, YORK, now)).toThrow(problem);
});

test('lengths of time add up, and a zone must be real', () => {
  expect(['1h30m', '90 Minutes', '1.5 hours'].map(parseDuration)).toEqual(Array(3).fill(1.5 * HOUR));
  expect(() => parseClock({ cron: '@daily' }, 'Mars/Base')).toThrow('not an IANA time zone');
});

test.each([YORK, 'Australia/Lord_Howe'])(
  'in %s, a change of the clocks never gives a run in the past or a second one in a day',
  (timeZone) => {
    const days = ['2027-03-14T05', '2027-11-07T04', '2027-04-03T13', '2027-10-02T13'];
    for (const cron of ['30 1 * * *', '45 1 * * *', '15 2 * * *', '*/20 * * * *']) {
      for (const start of days.map((day) => Date.parse(`${day}:00Z`))) {
        const runs = new Set<number>();
        for (let at = start; at < start + 4 * HOUR; at += HOUR / 6) {
          const next = nextRun({ cron, timeZone }, at)!;
          expect(next, `${cron} after ${new Date(at).toJSON()}`).toBeGreaterThan(at);
          runs.add(next);
        }
        const dates = [...runs].map((at) => localTime(timeZone, at).day);
        if (!cron.startsWith('*')) expect(dates).toEqual([...new Set(dates)]);
      }
    }
  },
);

test('however late it is, at most one run within the grace time catches up, and the rhythm is kept', () => {
  const minutes = (max) => fc.integer({ min: 1, max }).map((count) => count * 60_000);
  const property = fc.property(minutes(300), minutes(2000), minutes(300), (everyMs, late, graceMs) => {
    const due = Array.from({ length: Math.floor(late / everyMs) + 1 }, (_, index) => index * everyMs);
    const runAt = due.find((at) => late - at <= graceMs);
    expect(catchUp({ everyMs }, 0, late, graceMs)).toEqual({
      runAt,
      missedAt: due.find((at) => at !== runAt),
      nextAt: due.length * everyMs,
    });
  });
  fc.assert(property, { seed: 7 });
});

test('however far the clock goes back, an interval is next due within one period, and in its rhythm', () => {
  const span = fc.integer({ min: 1, max: 1e11 });
  const property = fc.property(span, span, (everyMs, back) => {
    const dueAt = rewind({ everyMs }, now + back, now);
    expect(dueAt).toBeGreaterThan(now);
    expect(dueAt).toBeLessThanOrEqual(now + everyMs);
    expect((now + back - dueAt) % everyMs).toBe(0);
  });
  fc.assert(property, { seed: 7 });
});
