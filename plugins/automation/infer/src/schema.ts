// The schema may be a sandboxed script's, so it stays out of the host's validator, which keeps what it compiles.
import { runInNewContext } from 'node:vm';
import type { Schema } from '@claw/core';
import { clip, codeOf, messageOf } from '@claw/core/lib';
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { sample } from 'openapi-sampler';

/** @limit The JSON Schema of one `claw infer`. */
const MAX_SCHEMA_CHARS = 100_000;
/** A `pattern` or a nest of references can take for ever, and would hold up all of claw. */
const MAX_CHECK_MS = 2000;
const MAX_PROBLEM_CHARS = 1000;
const CODE_BLOCK = /```(?:json)?[ \t]*\r?\n(?:([^]*)\n[ \t]*```)?/i;

/** The data, or what is wrong with the answer. */
export interface ParsedAnswer {
  data?: unknown;
  problem?: string;
}

/** Throws unless `schema` is a JSON Schema. */
export function createAnswerParser(schema: Schema): (answer: string) => ParsedAnswer {
  const fits = compile(schema);
  return (answer) => {
    const parsed = parse(answer);
    if (parsed.problem || withTimeLimit(() => fits(parsed.data))) return parsed;
    return { problem: clip(fits.errors!.map(describe).join('; '), MAX_PROBLEM_CHARS) };
  };
}

/** A value that fits the schema, with no model. It throws if none is found, as for most patterns. */
export function makeExample(schema: Schema): unknown {
  const read = createAnswerParser(schema);
  const example = sample(schema, { quiet: true }, schema);
  const { problem } = read(JSON.stringify(example));
  if (problem)
    throw new Error(`A check could not make up an answer (${problem}). Give the schema "examples".`);
  return example;
}

function compile(schema: Schema): ValidateFunction {
  try {
    if (typeof schema !== 'object' || !schema || Array.isArray(schema))
      throw new Error('it must be an object');
    if (JSON.stringify(schema).length > MAX_SCHEMA_CHARS) throw new Error('it is over 100,000 characters');
    const { $schema, $async: _, ...rest } = schema as Record<string, unknown>;
    const Dialect = String($schema).includes('/draft-0') ? Ajv : Ajv2020;
    const ajv = new Dialect({ allErrors: true, strict: false, logger: false, inlineRefs: false });
    return formats.default(ajv).compile(rest);
  } catch (error) {
    throw new Error(`The schema cannot be used: ${clip(messageOf(error), MAX_PROBLEM_CHARS)}`, {
      cause: error,
    });
  }
}

/** Models often wrap their JSON in a code block, whatever they are told. */
function parse(answer: string): ParsedAnswer {
  try {
    return { data: JSON.parse(CODE_BLOCK.exec(answer)?.[1] ?? answer) };
  } catch (error) {
    return { problem: `it is not JSON (${messageOf(error)})` };
  }
}

function withTimeLimit(check: () => boolean): boolean {
  try {
    return runInNewContext('check()', { check }, { timeout: MAX_CHECK_MS });
  } catch (error) {
    if (codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Error('Checking the answer took too long. Simplify the patterns in the schema.', {
      cause: error,
    });
  }
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.allowedValues ?? params.additionalProperty;
  return `${instancePath || 'the answer'} ${message}${detail === undefined ? '' : ` (${JSON.stringify(detail)})`}`;
}
