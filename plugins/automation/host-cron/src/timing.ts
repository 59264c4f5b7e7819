// Debian's cron reads every line in the machine's zone. Where that would be wrong for a job, its line fires
// every hour, and claw decides whether the job is due.
import type { HostJob } from '@claw/core';
import { offsetMs } from '@claw/core/lib';
import { nextRun } from '@claw/core/lib/schedule';

export type Timing = Pick<HostJob, 'cron' | 'timeZone'>;

const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
const WEEK = 168 * HOUR;
/** The longest wait for a 29 February. */
const MAX_GAP = 8 * 53 * WEEK;
/** What every cron reads as claw does. */
const PLAIN_FIELD = /^(\*(\/\d+)?|\d+(-\d+(\/\d+)?)?(,\d+(-\d+)?)*)$/;

/** The five fields of a job's line. With `ifDue`, they also match times at which the job must not run. */
export function scheduleFor(
  job: Timing,
  machineZone: string,
  now = Date.now(),
): { fields: string; ifDue: boolean } {
  const year = Array.from({ length: 53 }, (_, week) => now + week * WEEK);
  const shifts = new Set(year.map((at) => (offsetMs(machineZone, at) - offsetMs(job.timeZone, at)) / MINUTE));
  const clocksChange = new Set(year.map((at) => offsetMs(machineZone, at))).size > 1;
  const fields = job.cron.trim().split(/\s+/);
  const inStep = shifts.size === 1 && shifts.has(0);
  if (inStep && isPlain(fields) && !(clocksChange && isAtNight(fields)))
    return { fields: fields.join(' '), ifDue: false };

  const minutes = minutesOf(fields).flatMap((minute) =>
    [...shifts].map((shift) => (((minute + shift) % 60) + 60) % 60),
  );
  const sorted = [...new Set(minutes)].toSorted((a, b) => a - b);
  return { fields: `${sorted.length === 60 ? '*' : sorted.join(',')} * * * *`, ifDue: true };
}

/** The last time, up to `now`, at which the job was due. */
export function lastDue(job: Timing, now: number): number | undefined {
  const passed = (after: number): boolean => (nextRun(job, after) ?? Infinity) <= now;
  let [early, late] = [now - MAX_GAP, now];
  if (!passed(early)) return undefined;
  while (late - early > MINUTE) {
    const middle = Math.round((early + late) / 2);
    if (passed(middle)) early = middle;
    else late = middle;
  }
  return nextRun(job, early);
}

/** Crons differ on a pattern that names both a day of the month and a day of the week. */
function isPlain(fields: string[]): boolean {
  return fields.every((field) => PLAIN_FIELD.test(field)) && [fields[2], fields[4]].includes('*');
}

/** Not every cron makes up for an hour that the clocks skip. */
function isAtNight([, hours = '']: string[]): boolean {
  return hours !== '*' && hours.split(/[,/-]/).some((hour) => !(Number(hour) >= 4 && Number(hour) <= 22));
}

function minutesOf([field = '']: string[]): number[] {
  const hourly = { cron: `${field.startsWith('@') ? 0 : field} * * * *`, timeZone: 'UTC' };
  const all = Array.from({ length: 60 }, (_, minute) => minute);
  return all.filter((minute) => nextRun(hourly, HOUR + minute * MINUTE - 1) === HOUR + minute * MINUTE);
}
