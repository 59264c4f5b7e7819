import { type Flow, type Input, LIMITS, typeOf } from './format.ts';
import { quoted, refuse, suggestion } from './problems.ts';

/** What is wrong with giving a flow the inputs of these names. */
export function* nameProblems({ inputs = {} }: Flow, names: string[]): Generator<string> {
  const given = new Set(names);
  for (const name of given) {
    if (!Object.hasOwn(inputs, name))
      yield `there is no input ${quoted(name)}.${suggestion(name, Object.keys(inputs))}`;
  }
  for (const [name, input] of Object.entries(inputs)) {
    if (input.default === undefined && !given.has(name))
      yield `the input ${quoted(name)} (${input.type}) is missing, and has no default.`;
  }
}

/** The inputs of a run, with their defaults. Text stands for a value of another type that it spells in JSON. */
export function inputsFor(flow: Flow, given: Record<string, unknown>): Record<string, unknown> {
  const heading = 'The inputs do not fit the flow:';
  if (Buffer.byteLength(JSON.stringify(given)) > LIMITS.inputBytes)
    throw new Error(`The inputs are over the limit of ${LIMITS.inputBytes / 1000} kB.`);
  // An optional reference that has no value gives null.
  const present = new Map(Object.entries(given).filter(([, value]) => value !== null));
  refuse(heading, nameProblems(flow, [...present.keys()]));

  const entries = Object.entries(flow.inputs ?? {}).map(([name, input]) => {
    const value = read(present.get(name) ?? input.default, input);
    if (typeOf(value) === input.type) return [name, value];
    throw new Error(`${heading} ${quoted(name)} must be of type ${input.type}.`);
  });
  return Object.fromEntries(entries);
}

function read(value: unknown, { type }: Input): unknown {
  try {
    return type !== 'string' && typeof value === 'string' ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}
