// When things are due. A time of day follows the wall clock of its zone, and an interval is elapsed time.
import { Cron } from 'croner';
import type { Clock } from '../../contracts/index.ts';
import { addDays, localTime } from '../../lib/clock.ts';
import { messageOf } from '../../lib/errors.ts';

const UNITS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const DURATION_PART =
  /(\d{1,9}(?:\.\d+)?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?/gy;
const WALL_TIME =
  /^(?:(\d{4}-\d\d-\d\d|today|tomorrow)[t ])?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?(?:\.\d+)?(z|[+-]\d\d:?\d\d)?$/;
const MAX_MS = 36_500 * UNITS.d;

/** A smaller step back of the machine's clock is simply waited out. */
export const SET_BACK_MS = 10 * UNITS.m;

/** A clock as people write it. Exactly one key is given. */
export interface ClockText {
  /** `2030-05-01 09:00`, `tomorrow 9:00`, `17:30` (the next one), `in 2h`, or ISO 8601 with an offset. */
  at?: string;
  /** Such as `30m` or `1h30m`. */
  every?: string;
  /** Five fields, or a nickname such as `@daily`. */
  cron?: string;
}

/** What to do about a clock whose time has come. */
export interface Due {
  /** The one run to make now. There is none if all that were due are older than the grace time. */
  runAt?: number;
  /** The first run that will not be made up for. */
  missedAt?: number;
  nextAt?: number;
}

/** The name of an IANA zone, in its proper case. The default is the machine's. */
export function zoneNamed(timeZone?: string): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch (error) {
    throw new Error(`"${timeZone}" is not an IANA time zone such as Europe/Paris.`, { cause: error });
  }
}

export function parseDuration(text: string): number {
  const plain = text.trim().toLowerCase();
  const parts = [...plain.matchAll(DURATION_PART)];
  const ms = parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNITS[unit![0] as 's'], 0);
  if (parts.map(([part]) => part).join('') === plain && ms >= 1000 && ms <= MAX_MS) return Math.round(ms);
  throw new Error(`"${text}" is not a length of time such as 90s, 30m, 1h30m or 2d (1 second to 100 years).`);
}

function describeDuration(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => ms % each === 0) ?? ['s', UNITS.s];
  return `${ms / size}${unit}`;
}

/** What follows "every": `day`, or `90 minutes`. */
export function spellDuration(ms: number): string {
  const text = describeDuration(ms);
  const noun = { w: 'week', d: 'day', h: 'hour', m: 'minute', s: 'second' }[
    text.at(-1) as keyof typeof UNITS
  ];
  const count = text.slice(0, -1);
  return count === '1' ? noun : `${count} ${noun}s`;
}

/** Throws, in words for a person, unless the clock is valid and has a run after `now`. */
export function parseClock({ at, every, cron }: ClockText, timeZone: string, now = Date.now()): Clock {
  if ([at, every, cron].filter(Boolean).length !== 1)
    throw new Error('Give exactly one of at, every and cron.');
  if (every) return { everyMs: parseDuration(every) };
  const zone = zoneNamed(timeZone);
  const clock = cron ? { cron: cron.trim(), timeZone: zone } : { at: parseMoment(at!, zone, now) };
  if (nextRun(clock, now) !== undefined) return clock;
  throw new Error(
    cron ? `"${cron}" never comes round.` : `"${at}" is in the past. It is now ${describeTime(now, zone)}.`,
  );
}

/** The clock in a job's `when`, if it has one. */
export function clockOf(job: {
  when: { at?: number; everyMs?: number; cron?: string };
  timeZone?: string;
}): Clock | undefined {
  const { at, everyMs, cron } = job.when;
  if (at !== undefined) return { at };
  if (everyMs !== undefined) return { everyMs };
  return cron === undefined ? undefined : { cron, timeZone: job.timeZone ?? zoneNamed() };
}

/** The first run later than `after`. An interval counts from `after`. */
export function nextRun(clock: Clock, after: number): number | undefined {
  if ('at' in clock) return clock.at > after ? clock.at : undefined;
  if ('everyMs' in clock) return after + clock.everyMs;
  return cronOf(clock).nextRun(new Date(after))?.getTime();
}

/** For a clock that was due at `dueAt`: however long ago that was, at most one run catches up. */
export function catchUp(clock: Clock, dueAt: number, now: number, graceMs: number): Due {
  /** An interval keeps its rhythm, so that late runs do not make it drift. */
  const following = (time: number): number | undefined =>
    nextRun(clock, 'everyMs' in clock ? time - ((time - dueAt) % clock.everyMs) : time);

  const nextAt = following(now);
  if (now - dueAt <= graceMs) {
    const second = now === dueAt ? nextAt : following(dueAt);
    return { runAt: dueAt, missedAt: second === nextAt ? undefined : second, nextAt };
  }
  const recent = following(now - graceMs - 1);
  return { runAt: recent === nextAt ? undefined : recent, missedAt: dueAt, nextAt };
}

/** For a clock that was due at `dueAt`, once the machine's has gone back to `now`. An interval keeps its rhythm. */
export function rewind(clock: Clock, dueAt: number, now: number): number {
  if (dueAt <= now) return dueAt;
  if ('everyMs' in clock) return dueAt - (Math.ceil((dueAt - now) / clock.everyMs) - 1) * clock.everyMs;
  return Math.min(dueAt, nextRun(clock, now) ?? dueAt);
}

/** Where a clock that was due at `dueAt` stands. If it was rewound past its last run, `ranFor`, that is not made again. */
export function skipRun(clock: Clock, dueAt: number, now: number, ranFor = Infinity): number | undefined {
  return dueAt <= ranFor && ranFor <= now ? nextRun(clock, ranFor) : dueAt;
}

/**
 * How long to wait before giving up on a single run that is found to be this late. Just after a boot the
 * machine's clock may be far ahead, and a run that is a month late loses nothing by a few minutes more.
 */
export function doubtMs(lateMs: number): number {
  return lateMs > 30 * UNITS.d ? 10 * UNITS.m : 0;
}

/** Such as `Monday 2030-05-06 09:00 Europe/Paris`. */
export function describeTime(at: number, timeZone: string): string {
  const { weekday, day, time } = localTime(timeZone, at);
  return `${weekday} ${day} ${time} ${timeZone}`;
}

export function describeClock(clock: Clock): string {
  if ('at' in clock) return 'once';
  return 'everyMs' in clock ? `every ${describeDuration(clock.everyMs)}` : `cron ${clock.cron}`;
}

function cronOf({ cron, timeZone }: { cron: string; timeZone: string }): Cron {
  try {
    if (!/^(@\w+|\S+(\s+\S+){4})$/.test(cron)) throw new Error('it needs five fields');
    // Croner takes a pattern with a colon for a date.
    if (cron.includes(':')) throw new Error('it has a colon');
    return new Cron(cron, { timezone: timeZone, mode: cron.startsWith('@') ? 'auto' : '5-part' });
  } catch (error) {
    const fields = 'minute hour day month weekday, such as "0 9 * * 1-5"';
    throw new Error(`"${cron}" is not a cron pattern (${fields}): ${messageOf(error)}`, { cause: error });
  }
}

function parseMoment(text: string, timeZone: string, now: number): number {
  const plain = text.trim().toLowerCase().replace(' at ', ' ');
  if (/^(in |\+)/.test(plain)) return now + parseDuration(plain.replace(/^(in |\+)/, ''));

  const [, date, hour, minute, second = '00', offset] = WALL_TIME.exec(plain) ?? [];
  const today = localTime(timeZone, now).day;
  const tomorrow = addDays(today, 1);
  const day = { today, tomorrow }[date ?? 'today'] ?? date!;
  if (!hour || !new Date(day).toJSON()?.startsWith(day)) {
    throw new Error(
      `"${text}" is not a time such as "2030-05-01 09:00", "tomorrow 9:00", "17:30" or "in 2h".`,
    );
  }
  const on = (each: string): number => {
    const wall = `${each}T${hour.padStart(2, '0')}:${minute}:${second}`;
    return offset
      ? Date.parse(wall + offset.toUpperCase())
      : new Cron(wall, { timezone: timeZone }).getOnce()!.getTime();
  };
  return date || on(day) > now ? on(day) : on(tomorrow);
}
