// Debian's cron reads every line in the machine's zone. Where that would be wrong for a job, its line fires
// every hour, and claw decides whether the job is due.
import { HOUR_MS, MINUTE_MS, offsetMs } from '@claw/core/lib';
import { nextRun } from '@claw/core/lib/schedule';
import { Cron } from 'croner';
import type { CronJob } from './jobs.ts';

type Timing = Pick<CronJob, 'cron' | 'timeZone'>;

const MINUTES = Array.from({ length: 60 }, (_, minute) => minute);
/** What every cron reads as claw does. */
const PLAIN_FIELD = /^(\*(\/\d+)?|\d+(-\d+(\/\d+)?)?(,\d+(-\d+)?)*)$/;

/** The five fields of a job's line. With `ifDue`, they also match times at which the job must not run. */
export function scheduleFor(job: Timing, machineZone: string): { fields: string; ifDue: boolean } {
  const year = new Date().getUTCFullYear();
  const seasons = [Date.UTC(year, 0, 15), Date.UTC(year, 6, 15)];
  const [january, july] = seasons.map((at) => offsetMs(machineZone, at));
  const fields = job.cron.trim().split(/\s+/);
  const sameZone = canonicalZone(job.timeZone) === canonicalZone(machineZone);
  if (sameZone && isPlain(fields) && (january === july || !isAtNight(fields)))
    return { fields: fields.join(' '), ifDue: false };

  // Zones can be a part of an hour apart, and by a different part in each season.
  const shifts = seasons.map((at) => (offsetMs(machineZone, at) - offsetMs(job.timeZone, at)) / MINUTE_MS);
  const minutes = MINUTES.filter((minute) => shifts.some((shift) => matchesMinute(fields, minute - shift)));
  return { fields: `${minutes.length === 60 ? '*' : minutes.join(',')} * * * *`, ifDue: true };
}

/** The last time, up to `now`, at which the job was due. */
export function findLastDue({ cron, timeZone }: Timing, now: number): number | undefined {
  // Croner looks before a whole second.
  const [previous] = new Cron(cron, { timezone: timeZone }).previousRuns(1, new Date(now + 1000));
  return previous?.getTime();
}

function canonicalZone(timeZone: string): string {
  return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
}

/** Crons differ on a pattern that names both a day of the month and a day of the week. */
function isPlain(fields: string[]): boolean {
  return fields.every((field) => PLAIN_FIELD.test(field)) && [fields[2], fields[4]].includes('*');
}

/** Not every cron makes up for an hour that the clocks skip. */
function isAtNight([, hours = '']: string[]): boolean {
  return hours !== '*' && hours.split(/[,/-]/).some((hour) => !(Number(hour) >= 4 && Number(hour) <= 22));
}

/** Whether the pattern's first field has this minute, which may lie hours before or after 0. */
function matchesMinute([field = '']: string[], minute: number): boolean {
  const hourly = { cron: `${field.startsWith('@') ? 0 : field} * * * *`, timeZone: 'UTC' };
  const at = 48 * HOUR_MS + minute * MINUTE_MS;
  return nextRun(hourly, at - 1) === at;
}
