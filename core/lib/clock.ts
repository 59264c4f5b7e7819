export interface LocalTime {
  /** Such as `2027-01-02`. */
  day: string;
  /** Such as `09:30`. */
  time: string;
  weekday: string;
  zone: string;
}

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

/** Making a format is slow, and one never changes. */
const formats = new Map<string | undefined, Intl.DateTimeFormat>();

/** What a wall clock in an IANA zone shows at a moment. The default zone is the machine's. */
export function localTime(timeZone: string | undefined, at = Date.now()): LocalTime {
  const format = formats.get(timeZone) ?? formatFor(timeZone);
  formats.set(timeZone, format);
  const [day = '', time = ''] = format.format(at).split(' ');
  const zone = timeZone ?? format.resolvedOptions().timeZone;
  return { day, time, weekday: WEEKDAYS[new Date(day).getUTCDay()]!, zone };
}

/** How far a zone's clock is ahead of UTC at a moment. */
export function offsetMs(timeZone: string, at: number): number {
  const { day, time } = localTime(timeZone, at);
  return Date.parse(`${day}T${time}Z`) - Math.floor(at / 60_000) * 60_000;
}

/** Days are written as `2027-01-02`. */
export function addDays(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}

export function isTimeZone(name: string): boolean {
  try {
    return !!localTime(name);
  } catch {
    return false;
  }
}

function formatFor(timeZone: string | undefined): Intl.DateTimeFormat {
  try {
    // Swedish writes dates as ISO 8601 does.
    return new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  } catch (error) {
    throw new Error(`The timeZone setting, "${timeZone}", is not an IANA zone such as Europe/Paris.`, {
      cause: error,
    });
  }
}
