import { realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Host, Schema } from '@claw/core';
import { expandHome, isInside, messageOf } from '@claw/core/lib';
import { parseJson } from '@claw/core/lib/json';
import { parseClock, parseDuration, zoneNamed } from '@claw/core/lib/schedule';
import type { Definition, Detector, Source, Target } from './types.ts';

/** @limit The length of the definition of a watch. */
const MAX_DEFINITION_CHARS = 100_000;

const DETECTORS: Record<Detector['type'], { source: Source['type']; events: string[] }> = {
  'file.change': { source: 'file', events: ['file.created', 'file.modified', 'file.deleted'] },
  'schedule.due': { source: 'schedule', events: ['schedule.due'] },
  'page.change': { source: 'http', events: ['page.changed'] },
  'feed.entry': { source: 'http', events: ['feed.entry'] },
};

const id = { type: 'string', pattern: String.raw`^[\w-]{1,40}$` };
const ID_IN_WORDS = 'be up to 40 of a-z, A-Z, digits, - and _';
const text = (maxLength = 2000): object => ({ type: 'string', minLength: 1, maxLength });
const list = (items: object): object => ({ type: 'array', items, minItems: 1, maxItems: 20 });
const object = (required: object, optional = {}): Schema => ({
  type: 'object',
  additionalProperties: false,
  required: Object.keys(required),
  properties: { ...required, ...optional },
});

const SOURCES: Record<Source['type'], Schema> = {
  file: object(
    { id, type: {}, root: text() },
    {
      include: { ...list(text(200)), default: ['**'] },
      exclude: { ...list(text(200)), minItems: 0, default: ['**/.git/**', '**/node_modules/**'] },
      every: { ...text(), default: '2s' },
    },
  ),
  schedule: object({ id, type: {} }, { at: text(), every: text(), cron: text(), timeZone: text() }),
  http: object({ id, type: {}, url: text() }, { every: { ...text(), default: '15m' } }),
};

const DEFINITION = object({
  version: { enum: [1] },
  name: id,
  sources: list({ type: 'object', required: ['type'], properties: { type: { enum: Object.keys(SOURCES) } } }),
  detectors: list(
    object({ id, type: { enum: Object.keys(DETECTORS) }, source: id }, { selector: text(200) }),
  ),
  handlers: list(object({ id, type: { enum: ['agent'] }, agent: text(), instruction: text(10_000) })),
  routes: list(object({ detector: id, handler: id }, { events: list(text()) })),
});

export interface DefinitionContext {
  host: Host;
  /** Where a relative root starts. */
  folder: string;
  timeZone?: string;
}

/** Returns the definition with its defaults and real paths, or throws all that is wrong with it. */
export function parseDefinition(json: string, context: DefinitionContext): Definition {
  const { host } = context;
  if (json.length > MAX_DEFINITION_CHARS) refuse(['it is longer than 100,000 characters']);
  let definition: Definition;
  try {
    definition = parseJson(json);
  } catch (error) {
    refuse([messageOf(error)]);
  }

  const sources: (Source | null)[] = Array.isArray(definition?.sources) ? definition.sources : [];
  const shapeProblems = [
    ...host.validate(DEFINITION, definition),
    ...sources.flatMap((source, index) =>
      typeof source?.type === 'string' && Object.hasOwn(SOURCES, source.type)
        ? host.validate(SOURCES[source.type], source).map((problem) => `sources.${index}.${problem}`)
        : [],
    ),
  ];
  if (shapeProblems.length > 0)
    refuse(shapeProblems.map((problem) => problem.replace(`match pattern "${id.pattern}"`, ID_IN_WORDS)));

  const problems = [
    ...definition.sources.flatMap((source, index) => completeSource(source, `sources.${index}`, context)),
    ...idProblems(definition),
    ...wiringProblems(definition, host.agents()),
  ];
  if (problems.length > 0) refuse(problems);
  return definition;
}

export function findSource({ sources, detectors }: Definition, detectorId: string): Source {
  const detector = detectors.find((each) => each.id === detectorId)!;
  return sources.find((source) => source.id === detector.source)!;
}

/** What a detector looks at. One on a clock looks at nothing. */
export function findTarget(definition: Definition, detectorId: string): Target | undefined {
  const source = findSource(definition, detectorId);
  const { type, selector } = definition.detectors.find((each) => each.id === detectorId)!;
  if (source.type === 'schedule') return undefined;
  if (source.type === 'file')
    return { trigger: 'file', root: source.root, include: source.include, exclude: source.exclude };
  return type === 'feed.entry'
    ? { trigger: 'feed', url: source.url }
    : { trigger: 'page', url: source.url, selector };
}

export function listTargets(definition: Definition): Target[] {
  return definition.detectors.flatMap((detector) => findTarget(definition, detector.id) ?? []);
}

function refuse(problems: string[]): never {
  throw new Error(['The definition is not valid:', ...problems].join('\n- '));
}

/** Fixes a source's root or zone, and returns its problems. */
function completeSource(
  source: Source,
  place: string,
  { host, folder, timeZone }: DefinitionContext,
): string[] {
  const attempt = (key: string, check: () => unknown): string[] => {
    try {
      check();
      return [];
    } catch (error) {
      return [`${place}${key}: ${messageOf(error)}`];
    }
  };
  if (source.type === 'schedule') {
    return attempt('', () => parseClock(source, (source.timeZone = zoneNamed(source.timeZone ?? timeZone))));
  }
  return [
    ...attempt('.every', () => parseDuration(source.every)),
    ...(source.type === 'file'
      ? attempt('.root', () => (source.root = resolveFolder(folder, source.root, host)))
      : attempt('.url', () => parseWebUrl(source.url))),
  ];
}

export function resolveFolder(from: string, given: string, { home }: Host): string {
  const path = resolve(from, expandHome(given));
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(
      `${path} is not a folder. To watch one file, give its folder, and its name in "include".`,
    );
  const real = realpathSync.native(path);
  if (isInside(join(home, 'state'), real)) throw new Error("claw's own state cannot be watched.");
  return real;
}

export function parseWebUrl(given: string): URL {
  const url = URL.parse(given);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error('The address must begin with http:// or https://.');
  if (url.username || url.password) throw new Error('The address must not hold a user name or password.');
  return url;
}

function* idProblems({ sources, detectors, handlers, routes }: Definition): Iterable<string> {
  const parts = [
    ['sources', sources, detectors.map(({ source }) => source)],
    ['detectors', detectors, routes.map(({ detector }) => detector)],
    ['handlers', handlers, routes.map(({ handler }) => handler)],
  ] as const;
  for (const [key, items, used] of parts) {
    const ids = items.map((item) => item.id);
    for (const [index, each] of ids.entries()) {
      if (ids.indexOf(each) < index) yield `${key}.${index}.id: "${each}" is taken.`;
      if (!used.includes(each)) yield `${key}.${index}: nothing uses "${each}".`;
    }
  }
}

function* wiringProblems(definition: Definition, agents: string[]): Iterable<string> {
  const { sources, detectors, handlers, routes } = definition;
  for (const [index, detector] of detectors.entries()) {
    const wanted = DETECTORS[detector.type].source;
    if (sources.find((source) => source.id === detector.source)?.type !== wanted)
      yield `detectors.${index}.source: there is no ${wanted} source "${detector.source}".`;
    if (detector.selector && detector.type !== 'page.change')
      yield `detectors.${index}.selector: only page.change takes one.`;
  }
  for (const [index, { agent }] of handlers.entries()) {
    if (!agents.includes(agent)) yield `handlers.${index}.agent: there is no agent "${agent}".`;
  }
  for (const [index, route] of routes.entries()) {
    const detector = detectors.find((each) => each.id === route.detector);
    const events = detector && DETECTORS[detector.type].events;
    if (!events) yield `routes.${index}.detector: there is no detector "${route.detector}".`;
    else if (route.events?.some((event) => !events.includes(event)))
      yield `routes.${index}.events: its detector gives only ${events.join(', ')}.`;
    if (!handlers.some((each) => each.id === route.handler))
      yield `routes.${index}.handler: there is no handler "${route.handler}".`;
  }
}
