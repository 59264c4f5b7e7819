import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import type { Schema } from '../contracts/plugin.ts';
import { isTimeZone } from '../lib/clock.ts';

// Checking schemas against the meta-schema would triple the cost of the first use, on every command.
export const AJV_OPTIONS: Options = {
  allErrors: true,
  useDefaults: true,
  strict: false,
  meta: false,
  validateSchema: false,
  // Any other format is ignored.
  formats: { 'time-zone': isTimeZone },
  logger: false,
  addUsedSchema: false,
  code: { optimize: false },
};
let ajv: Ajv | undefined;

// Keyed by text, since equal schemas keep arriving as new objects from storage.
const compiled = new Map<string, ValidateFunction>();

/** Takes checks that were compiled ahead of time with `AJV_OPTIONS`, each by the text of its schema. */
export function addCompiled(checks: [string, ValidateFunction][]): void {
  for (const [key, check] of checks) compiled.set(key, check);
}

/** Lists what is wrong with `value`, by key and without quoting it. Fills in the schema's defaults. */
export function validate(schema: Schema, value: unknown): string[] {
  const key = JSON.stringify(schema);
  const check = compiled.get(key) ?? (ajv ??= new Ajv(AJV_OPTIONS)).compile(schema);
  compiled.set(key, check);
  return check(value) ? [] : [...new Set(check.errors?.map(describe))];
}

function describe({ instancePath, keyword, params, message }: ErrorObject): string {
  const path = instancePath.split('/').slice(1);
  const key = (...rest: string[]): string => [...path, ...rest].join('.') || 'the value';
  switch (keyword) {
    case 'required':
      return `${key(params.missingProperty)} is missing`;
    case 'additionalProperties':
      return `${key(params.additionalProperty)} is not known`;
    case 'enum':
      return `${key()} must be one of ${params.allowedValues.join(', ')}`;
    case 'format':
      return `${key()} must be an IANA time zone, such as Europe/Paris`;
    case 'pattern':
      return path.at(-1)?.endsWith('Env')
        ? `${key()} must be the name of a secret, such as MY_KEY, and not its value`
        : `${key()} ${message}`;
    default:
      return `${key()} ${message}`;
  }
}
