import type { Schema } from '@claw/core';

const KEPT = new Set(['type', 'description', 'enum', 'required', 'default', 'minimum', 'maximum', '$ref']);
const NESTED = new Set(['items', 'anyOf', 'oneOf', 'allOf']);
const NAMED = new Set(['properties', '$defs', 'definitions']);

/**
 * The shape of a tool's arguments, without the constraints that claw checks itself. llama.cpp compiles
 * schemas to a grammar, and one pattern or length that it cannot compile makes it refuse every request.
 */
export function plainSchema(schema: Schema): Record<string, unknown> {
  return { type: 'object', properties: {}, ...(plain(schema) as object) };
}

function plain(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(plain);
  const result: Record<string, unknown> = {};
  for (const [keyword, value] of Object.entries(schema ?? {})) {
    if (KEPT.has(keyword)) result[keyword] = value;
    else if (keyword === 'const') result.enum = [value];
    else if (NESTED.has(keyword)) result[keyword] = plain(value);
    else if (NAMED.has(keyword)) {
      result[keyword] = Object.fromEntries(
        Object.entries(value ?? {}).map(([name, each]) => [name, plain(each)]),
      );
    }
  }
  // Ollama refuses the `required: true` of old schemas.
  if (!Array.isArray(result.required)) delete result.required;
  if (Array.isArray(result.enum)) makeEnumPortable(result, result.enum);
  // OpenAI refuses an array that does not say what it holds.
  if (result.type === 'array') result.items ??= {};
  return result;
}

/** Kimi refuses an enum without a type, and Gemini one of anything but text. */
function makeEnumPortable(schema: Record<string, unknown>, values: unknown[]): void {
  const [type, ...others] = new Set(values.map((value) => typeof value));
  if (others.length === 0 && type !== 'object') schema.type ??= type;
  if (others.length === 0 && type === 'string') return;
  delete schema.enum;
  schema.description = [schema.description, `(one of ${JSON.stringify(values)})`].join(' ').trim();
}
