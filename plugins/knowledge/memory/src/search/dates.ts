import { addDays, DAY_MS } from '@claw/core/lib';
import type { ParsedComponents, ParsedResult } from 'chrono-node';
import * as english from 'chrono-node/en';
import * as japanese from 'chrono-node/ja';
import * as chinese from 'chrono-node/zh';

/** Its first and last days, as `YYYY-MM-DD`. */
export type Period = [from: string, to: string];

/** What the parser does not know, in words that it does. */
const REWORDINGS: [RegExp, string][] = [
  [/上个?(?:周|星期|礼拜)(?![一二三四五六日天])|上週|先週/g, ' last week '],
  [/[这這本]个?(?:周|週|星期)(?![一二三四五六日天])|今週/g, ' this week '],
  [/上[个個]?月|先月/g, ' last month '],
  [/[这這][个個]月|本月|今月/g, ' this month '],
  [/去年|昨年/g, ' last year '],
  [/今年/g, ' this year '],
  [/\b(?:the )?(?:first|last) (?:week|weekend|day) of\b/gi, 'in'],
  [/\b(?:early|late|mid)[ -](?=may\b)/gi, 'in '],
];
/** The parser takes these for dates, but a question about the past rarely means them so. */
const NOT_DATES =
  /^(?:now|(?:on )?(?:sun|sat|wed)|(?:for|in|within) .*(?:second|minute|hour|day|week|month|year)s?)$/i;
/** The parser's time grows with the square of the length of its text. */
const MAX_QUERY_CHARS = 1000;
/** A date that lacks its year may lie in any of this many. */
const YEARS_BACK = 12;
// How soon a date stops counting. People write of a thing after it more than before it.
const DAYS_BEFORE = 2;
const DAYS_AFTER = 10;

/** The stretches of time that a query names. */
export function periodsIn(query: string, today: string): Period[] {
  const text = REWORDINGS.reduce(
    (each, [pattern, words]) => each.replace(pattern, words),
    query.slice(0, MAX_QUERY_CHARS),
  );
  const parsers = /\p{scx=Han}/u.test(text) ? [english, chinese, japanese] : [english];
  const named = parsers
    .flatMap(({ casual }) => casual.parse(text, new Date(`${today}T12:00`)))
    .filter(
      (result) =>
        !NOT_DATES.test(result.text) && [result.start, result.end ?? result.start].every(isPlausible),
    )
    .flatMap((result) => periodsOf(result, today));
  if (named.length > 0) return named;
  return Array.from(text.matchAll(/\b((?:19|20)\d\d)(?:-(0[1-9]|1[0-2]))?\b/g), ([, year, month]) =>
    month ? wholeMonth(`${year}-${month}-01`) : wholeYear(year!),
  );
}

/** From 1 inside one of the periods down to 0 far from them all. */
export function nearness(date: string | undefined, periods: Period[]): number {
  if (!date) return 0;
  const daysTo = (other: string): number => (Date.parse(other) - Date.parse(date)) / DAY_MS;
  const distances = periods.map(([from, to]) =>
    Math.max(0, daysTo(from) / DAYS_BEFORE, -daysTo(to) / DAYS_AFTER),
  );
  return Math.exp(-Math.min(...distances)) || 0;
}

/** A period with the days around it that are still near. */
export function widened([from, to]: Period): Period {
  return [addDays(from, -DAYS_BEFORE), addDays(to, DAYS_AFTER)];
}

function periodsOf({ text, start, end }: ParsedResult, today: string): Period[] {
  const date = dateOf(start);
  if (/^past|^last \d/i.test(text)) return [[date, today]];
  if (/week/i.test(text)) return [[addDays(date, -3), addDays(date, /this/i.test(text) ? 7 : 3)]];
  if (start.isCertain('weekday') && !start.isCertain('month'))
    return [aDay(date > today ? addDays(date, -7) : date)];
  if (start.isCertain('year') && !start.isCertain('month')) return [wholeYear(date.slice(0, 4))];
  if (!start.isCertain('month')) return /^this|^tonight/i.test(text) ? [aDay(date)] : [];

  const span = start.isCertain('day') ? aDay : wholeMonth;
  const period: Period = [span(date)[0], span(end ? dateOf(end) : date)[1]];
  if (start.isCertain('year')) return [period];
  return Array.from({ length: YEARS_BACK }, (_, back) => {
    const shift = Number(today.slice(0, 4)) - back - start.get('year')!;
    return period.map((day) => `${Number(day.slice(0, 4)) + shift}${day.slice(4)}`) as Period;
  });
}

function isPlausible(parts: ParsedComponents): boolean {
  return Math.abs(parts.get('year')! - 2000) < 200;
}

function dateOf(parts: ParsedComponents): string {
  return new Date(Date.UTC(parts.get('year')!, parts.get('month')! - 1, parts.get('day')!))
    .toISOString()
    .slice(0, 10);
}

function aDay(date: string): Period {
  return [date, date];
}

function wholeMonth(date: string): Period {
  const first = `${date.slice(0, 7)}-01`;
  return [first, addDays(`${addDays(first, 31).slice(0, 7)}-01`, -1)];
}

function wholeYear(year: string): Period {
  return [`${year}-01-01`, `${year}-12-31`];
}
