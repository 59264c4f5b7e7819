import { execFileSync } from 'node:child_process';
import { HOUR_MS, localTime } from '@claw/core/lib';
import { nextRun } from '@claw/core/lib/schedule';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandOf } from '../../../../test/fakes/crontab.ts';
import { lineFor, reconcile } from '../src/crontab.ts';
import { findLastDue, scheduleFor } from '../src/timing.ts';

test('any words reach the program as they are, whether or not cron removes the backslashes', () => {
  const word = fc.string({ unit: fc.constantFrom(...'a %\'"\\$`#;*é='.split('')), maxLength: 12 });
  const words = fc.sample(word, { seed: 1, numRuns: 400 });
  for (let at = 0; at < words.length; at += 20) {
    const some = words.slice(at, at + 20);
    const line = lineFor('* * * * *', ['printf', '%s\\n', ...some], 'comment');
    for (const command of [commandOf(line), line.slice('* * * * * '.length)])
      expect(execFileSync('/bin/sh', ['-c', command], { encoding: 'utf8' })).toBe(`${some.join('\n')}\n`);
  }
  expect(() => lineFor('* * * * *', ['a\n* * * * * b'], '')).toThrow('line break');
  expect(() => lineFor('* * * * *', ['a'.repeat(1000)], '')).toThrow('too long');
});

test("reconciling keeps every other line's bytes and place, and a second time changes nothing", () => {
  const ours = fc.constantFrom('a', 'b', 'é').map((name) => `0 0 * * * ${name} # claw:1`);
  const others = fc.oneof(
    fc.constantFrom('', '# 0 0 * * * a # claw:1', '0 0 * * * a # claw:12', '0 0 * * * a # xclaw:1'),
    fc.string({ unit: fc.constantFrom('\xff', '\r', '\xa0', ' ', 'x') }),
  );
  const bytes = (line) => Buffer.from(line).toString('latin1');
  const isOurs = (line) => /^0.* claw:1$/.test(line);
  fc.assert(
    fc.property(fc.array(fc.oneof(ours.map(bytes), others)), fc.uniqueArray(ours), (before, wanted) => {
      const { table } = reconcile(before.map((line) => `${line}\n`).join(''), 'claw:1', wanted);
      const after = table.split('\n').slice(0, -1);
      expect(after.filter((line) => !isOurs(line))).toEqual(before.filter((line) => !isOurs(line)));
      expect(after.filter(isOurs).toSorted()).toEqual(wanted.map(bytes).toSorted());
      expect(reconcile(table, 'claw:1', wanted)).toEqual({ table, added: [], removed: [] });
    }),
    { seed: 1 },
  );
});

test.each([
  ['30 10 * * 1-5', 'UTC', 'Etc/UTC', '30 10 * * 1-5'],
  ['*/15 * * * *', 'Europe/Paris', 'Europe/Berlin', '0,15,30,45 * * * *'],
  ['30 2 * * *', 'Europe/Paris', 'Europe/Paris', '30 * * * *'],
  ['0 9 */2 * 1', 'UTC', 'UTC', '0 * * * *'],
  ['@daily', 'Asia/Kathmandu', 'UTC', '15 * * * *'],
  ['10 7 * * MON', 'Australia/Lord_Howe', 'UTC', '10,40 * * * *'],
])('%s in %s, on a machine in %s, is written as %s', (cron, timeZone, machine, fields) => {
  expect(scheduleFor({ cron, timeZone }, machine)).toEqual({ fields, ifDue: fields !== cron });
});

test.each([
  ['0 5 * * *', 'America/Los_Angeles', 'UTC', '2030-03-09', ['05:00', '05:00', '05:00']],
  ['30 1 * * *', 'America/New_York', 'Asia/Kolkata', '2030-11-02', ['01:30', '01:30', '01:30']],
  ['30 2 * * *', 'America/New_York', 'America/New_York', '2030-03-09', ['02:30', '03:30', '02:30']],
  ['0 7 * * *', 'Australia/Lord_Howe', 'UTC', '2030-04-05', ['07:00', '07:00', '07:00']],
  ['0 7 * * *', 'UTC', 'Europe/London', '2030-10-26', ['07:00', '07:00', '07:00']],
])(
  '%s in %s, on a machine in %s, runs once a day as the clocks change',
  (cron, timeZone, machine, day, times) => {
    const job = { cron, timeZone };
    const from = Date.parse(day);
    const line = { cron: scheduleFor(job, machine).fields, timeZone: machine };
    const runs = new Map();
    for (let tick = nextRun(line, from)!; tick < from + 72 * HOUR_MS; tick = nextRun(line, tick)!) {
      const dueAt = findLastDue(job, tick + 300)!;
      if (tick + 300 - dueAt < HOUR_MS && !runs.has(dueAt)) runs.set(dueAt, localTime(timeZone, tick).time);
    }
    expect([...runs.values()]).toEqual(times);
  },
);
