// Whether each reference in a flow will have something to refer to.
import { isRecord } from '@claw/core/lib';
import { comparisonsOf } from './conditions.ts';
import { exitsOf, type Flow, LIMITS, type Step } from './format.ts';
import type { Graph } from './graph.ts';
import { parseReference, placeholdersIn } from './values.ts';
import { at, quoted, suggestion } from './problems.ts';

interface Use {
  text: string;
  /** The step that has it, or `end` for the output. */
  id: string;
  /** It is in a route, so its step has run. */
  routing?: boolean;
}

export function* referenceProblems(flow: Flow, graph: Graph): Generator<string> {
  const output = placeholdersIn(flow.output).map((text) => ({ text, id: 'end' }));
  const uses: Use[] = [...flow.steps.flatMap(usesIn), ...output];
  if (uses.reduce((count, { text }) => count + text.split('|').length, 0) > LIMITS.references)
    return yield `It has more than ${LIMITS.references} references.`;

  const fields = new Map(flow.steps.map((step) => [step.id, fieldsOf(step)]));
  fields.set('input', Object.keys(flow.inputs ?? {}));
  for (const use of uses) {
    const place = use.id === 'end' ? 'output' : `step ${quoted(use.id)}`;
    yield* at(place, problemsOf(use, fields, graph));
  }
}

function usesIn(step: Step): Use[] {
  const { id, input, prompt } = step;
  const compared = exitsOf(step)
    .flatMap(comparisonsOf)
    .flatMap(({ reference, operand }) => [reference, ...placeholdersIn(operand)]);
  return [
    ...[...new Set(placeholdersIn([input, prompt]))].map((text) => ({ text, id })),
    ...[...new Set(compared)].map((text) => ({ text, id, routing: true })),
  ];
}

/** The fields of a step's result, where they are known before it runs. */
function fieldsOf({ prompt, schema, onError }: Step): string[] | undefined {
  if (!prompt) return undefined;
  const failure = onError ? ['error'] : [];
  if (!schema) return ['text', ...failure];
  const { properties, additionalProperties } = schema as Record<string, unknown>;
  return isRecord(properties) && !additionalProperties ? [...Object.keys(properties), ...failure] : undefined;
}

function problemsOf(
  { text, id, routing }: Use,
  fields: Map<string, string[] | undefined>,
  graph: Graph,
): string[] {
  const reference = parseReference(text);
  const said = quoted(text);
  if (!reference) return [`${said} is not a reference, such as "step.field". Nothing is evaluated.`];

  const atHand = (source: string): boolean => source === 'input' || (!!routing && source === id);
  for (const [source, key] of reference.paths) {
    if (!fields.has(source)) return [`${said} names no step.${suggestion(source, [...fields.keys()])}`];
    const known = fields.get(source);
    if (key && known && !known.includes(key))
      return [`${quoted(source)} has no ${quoted(key)}.${suggestion(key, known)}`];
    if (!atHand(source) && !graph.after(source).has(id))
      return [`${said} maps from ${quoted(source)}, which cannot have run by then.`];
  }

  const sources = reference.paths.map(([source]) => source);
  if (reference.optional || sources.some(atHand) || !graph.reached(sources).has(id)) return [];
  return [
    `${said} maps from a step that may not have run by then. End it with ? or give a second source after a |.`,
  ];
}
