// All that can be known of a flow from its text alone.
import type { Host } from '@claw/core';
import { isRecord, messageOf } from '@claw/core/lib';
import { parseJson } from '@claw/core/lib/json';
import { conditionProblems } from './conditions.ts';
import {
  ENDINGS,
  exitsOf,
  type Flow,
  KINDS,
  LIMITS,
  routesOf,
  type Shape,
  SHAPES,
  type Step,
  typeOf,
} from './format.ts';
import { Graph } from './graph.ts';
import { referenceProblems } from './references.ts';
import { isName, placeholdersIn } from './values.ts';
import { at, quoted, refuse, suggestion } from './problems.ts';

type Validator = Pick<Host, 'validate'>;

const RESERVED = ['input', ...ENDINGS];
const NAME_RULE = 'is up to 64 letters, digits, _ and -.';

/** Throws, under `heading`, what is wrong. Every run of a flow that it returns comes to an end. */
export function parseFlow(host: Validator, text: string, heading: string): Flow {
  let flow: Flow;
  try {
    flow = parseJson(text, LIMITS.jsonDepth);
  } catch (error) {
    throw new Error(`${heading}\n- ${messageOf(error)}`, { cause: error });
  }
  // Each stage relies on those before it.
  refuse(heading, fileProblems(host, flow));
  refuse(heading, partProblems(host, flow));
  refuse(heading, linkProblems(flow));
  const graph = new Graph(flow);
  refuse(heading, graphProblems(flow, graph));
  refuse(heading, referenceProblems(flow, graph));
  return flow;
}

function* fileProblems(host: Validator, file: unknown): Generator<string> {
  if (isRecord(file) && file.version !== 1) yield 'It must have "version": 1, which is what this claw reads.';
  else yield* shapeProblems(host, SHAPES.file, file);
}

function* shapeProblems(host: Validator, shape: Shape, value: unknown): Generator<string> {
  if (!isRecord(value)) return yield `it must be a JSON object with ${quoted(shape.required[0]!)}.`;
  const known = Object.keys(shape.properties);
  for (const key of Object.keys(value)) {
    if (!known.includes(key)) yield `${quoted(key)} is not known here.${suggestion(key, known)}`;
  }
  for (const problem of host.validate(shape, value)) yield `${problem}.`;
}

function* partProblems(host: Validator, { inputs = {}, steps }: Flow): Generator<string> {
  for (const [name, input] of Object.entries(inputs)) {
    const problems = [...shapeProblems(host, SHAPES.input, input)];
    if (problems.length === 0 && input.default !== undefined && typeOf(input.default) !== input.type)
      problems.push(`its default must be of type ${input.type}.`);
    if (!isName(name)) problems.push(`a name ${NAME_RULE}`);
    yield* at(`input ${quoted(name)}`, problems);
  }
  for (const [index, step] of steps.entries()) {
    const name = typeof step?.id === 'string' ? quoted(step.id) : index + 1;
    yield* at(`step ${name}`, stepProblems(host, step));
  }
}

function* stepProblems(host: Validator, step: Step): Generator<string> {
  const [kind, second] = KINDS.filter((each) => isRecord(step) && each in step);
  if (!kind || second) return yield 'it must have exactly one of "script", "prompt" and "flow".';
  yield* shapeProblems(host, SHAPES[kind], step);
  for (const key of ['next', 'onError'] as const) {
    if (!Array.isArray(step[key])) continue;
    for (const [index, route] of step[key].entries())
      yield* at(`route ${index + 1} of "${key}"`, shapeProblems(host, SHAPES.route, route));
  }
  for (const key of ['script', 'args', 'flow', 'files', 'instructions', 'model', 'secrets'] as const) {
    if (placeholdersIn(step[key]).length > 0)
      yield `"${key}" is fixed, and takes no {{…}}. Map values in "${kind === 'prompt' ? kind : 'input'}".`;
  }
}

function* linkProblems({ steps }: Flow): Generator<string> {
  const ids = steps.map(({ id }) => id);
  for (const [index, step] of steps.entries()) {
    const place = `step ${quoted(step.id)}`;
    if (!isName(step.id)) yield `${place}: an id ${NAME_RULE}`;
    if (RESERVED.includes(step.id)) yield `${place}: that id is reserved. Choose another.`;
    if (ids.indexOf(step.id) < index) yield `${place}: an earlier step has that id.`;
    yield* at(place, routeProblems(step, [...ids, ...ENDINGS]));
  }
}

function* routeProblems(step: Step, targets: string[]): Generator<string> {
  for (const route of exitsOf(step)) {
    if (!targets.includes(route.to))
      yield `it leads to ${quoted(route.to)}, which is no step.${suggestion(route.to, targets)}`;
    yield* conditionProblems(route);
  }
  for (const key of ['next', 'onError'] as const) {
    const routes = routesOf(step[key]);
    const always = routes.findIndex((route) => !route.if && !route.max);
    if (routes.length > 0 && always < 0)
      yield `"${key}" must finish with a route that has no "if" and no "max", such as {"to": "end"}.`;
    else if (always < routes.length - 1)
      yield `route ${always + 1} of "${key}" is always taken, so those after it never are.`;
  }
}

function* graphProblems({ steps }: Flow, graph: Graph): Generator<string> {
  const reached = graph.reached();
  for (const { id } of steps) {
    if (!reached.has(id))
      yield `step ${quoted(id)}: it is unreachable. Name it in the "next" of a step that runs.`;
  }
  for (const cycle of graph.unboundedCycles()) {
    const fix = `[{"to": "${cycle[0]}", "max": 3}, {"to": "end"}]`;
    yield `step "${cycle.at(-2)}": the loop ${cycle.join(' → ')} has no bound. Give its route a "max", as in ${fix}.`;
  }
}
