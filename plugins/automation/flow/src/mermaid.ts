import { oneLine } from '@claw/core/lib';
import { comparisonsOf } from './conditions.ts';
import { ENDINGS, exitsOf, type Flow, type Route, routesOf, type Step } from './format.ts';

const MAX_LABEL = 120;
/** Even between quotes, Mermaid reads Markdown, HTML, icons, maths, directives and `direction LR`. */
const SYNTAX = /[^\p{L}\p{M}\p{N} .,()/-]|(?<=direction) /giu;

/** A flowchart in which nothing that the flow's author wrote is syntax. */
export function mermaid({ steps }: Flow): string {
  const targets = new Set(steps.flatMap(exitsOf).map(({ to }) => to));
  const endings = ENDINGS.filter((ending) => targets.has(ending));
  const nodes = new Map([...steps.map(({ id }) => id), ...endings].map((id, index) => [id, `n${index}`]));

  function arrows(from: string, routes: Route[], failed: boolean): string[] {
    return routes.map((route) => {
      const words = [failed && 'on error', ...describe(route, routes.length > 1)].filter(Boolean).join(', ');
      return `${nodes.get(from)} ${failed ? '-.->' : '-->'}${words && `|${label(words)}|`} ${nodes.get(route.to)}`;
    });
  }

  const lines = [
    'start(["start"]) --> n0',
    ...steps.map((step) => nodes.get(step.id) + box(step)),
    ...endings.map((ending) => `${nodes.get(ending)}(["${ending}"])`),
    ...steps.flatMap(({ id, next = 'end', onError }) => [
      ...arrows(id, routesOf(next), false),
      ...arrows(id, routesOf(onError), true),
    ]),
  ];
  return ['flowchart TD', ...lines].join('\n  ');
}

function box({ id, label: words, script, flow, retries }: Step): string {
  const text = label(`${id} (${words ?? script ?? flow ?? 'model'}${retries ? `, retries ${retries}` : ''})`);
  if (script) return `[${text}]`;
  return flow ? `[[${text}]]` : `{{${text}}}`;
}

function describe(route: Route, hasOthers: boolean): string[] {
  const tests = comparisonsOf(route).map(
    ({ reference, operator, operand }) => `${reference} ${operator} ${JSON.stringify(operand)}`,
  );
  const parts = [tests.length > 0 && `if ${tests.join(' and ')}`, route.max && `max ${route.max}`];
  const given = parts.filter((part) => typeof part === 'string');
  return given.length === 0 && hasOthers ? ['otherwise'] : given;
}

function label(text: string): string {
  const line = oneLine(text, MAX_LABEL);
  return `"${line.replaceAll(SYNTAX, (character) => `#${character.codePointAt(0)};`)}"`;
}
