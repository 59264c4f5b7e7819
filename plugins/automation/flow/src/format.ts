// Version 1 of a flow file, as it is written.
import type { Schema } from '@claw/core';

export const LIMITS = {
  fileBytes: 256 * 1024,
  jsonDepth: 32,
  steps: 200,
  routes: 10,
  references: 2000,
  loop: 100,
  retries: 10,
  /** Flows within flows, the outermost included. */
  nesting: 5,
  files: 20,
  /** In one run, with retries and the steps of inner flows. */
  attempts: 1000,
  inputBytes: 1_000_000,
  /** The result must fit in the line that the script runner reads. */
  outputBytes: 200_000,
};

/** The targets that are not steps. */
export const ENDINGS = ['end', 'fail'];
export const KINDS = ['script', 'prompt', 'flow'] as const;
export const OPERATORS = ['equals', 'not', 'contains', 'gt', 'gte', 'lt', 'lte'] as const;
const TYPES = ['string', 'number', 'boolean', 'array', 'object'] as const;

export type Kind = (typeof KINDS)[number];
export type Operator = (typeof OPERATORS)[number];

export interface Flow {
  version: 1;
  name?: string;
  inputs?: Record<string, Input>;
  /** A run begins at the first. */
  steps: Step[];
  output?: unknown;
}

export interface Input {
  type: (typeof TYPES)[number];
  default?: unknown;
}

/** It has exactly one of `script`, `prompt` and `flow`. */
export interface Step extends Partial<Record<Kind, string>> {
  id: string;
  label?: string;
  args?: string[];
  secrets?: string[];
  input?: Record<string, unknown>;
  schema?: Schema;
  instructions?: string;
  files?: string[];
  model?: string;
  timeoutSeconds?: number;
  retries?: number;
  retrySeconds?: number;
  safeToRepeat?: boolean;
  next?: string | Route[];
  onError?: string | Route[];
}

export interface Route {
  to: string;
  /** A reference to the value that it must equal, or to an object of operators. All must hold. */
  if?: Record<string, unknown>;
  /** How often one run may take it. */
  max?: number;
}

export interface Shape {
  type: 'object';
  required: string[];
  properties: Record<string, Schema>;
}

const shape = (required: string[], properties: Shape['properties']): Shape => ({
  type: 'object',
  required,
  properties,
});
const text = { type: 'string', minLength: 1 };
const texts = { type: 'array', items: { type: 'string' } };
const object = { type: 'object' };
const routes = { type: ['string', 'array'], minItems: 1, maxItems: LIMITS.routes };
const timeoutSeconds = { type: 'number', exclusiveMinimum: 0, maximum: 3600 };
const safeToRepeat = { type: 'boolean' };
const everyStep = {
  id: text,
  label: text,
  retries: { type: 'integer', minimum: 0, maximum: LIMITS.retries },
  retrySeconds: { type: 'number', minimum: 0, maximum: 300 },
  next: routes,
  onError: routes,
};

export const SHAPES = {
  file: shape(['version', 'steps'], {
    version: { enum: [1] },
    name: text,
    description: text,
    inputs: object,
    steps: { type: 'array', minItems: 1, maxItems: LIMITS.steps },
    output: {},
  }),
  input: shape(['type'], { type: { enum: TYPES }, default: {}, description: text }),
  route: shape(['to'], {
    to: text,
    if: { ...object, minProperties: 1 },
    max: { type: 'integer', minimum: 1, maximum: LIMITS.loop },
  }),
  script: shape(['id'], {
    ...everyStep,
    script: text,
    args: texts,
    input: object,
    secrets: texts,
    timeoutSeconds,
    safeToRepeat,
  }),
  prompt: shape(['id'], {
    ...everyStep,
    prompt: text,
    schema: object,
    instructions: text,
    files: texts,
    model: text,
    timeoutSeconds,
    safeToRepeat,
  }),
  flow: shape(['id'], { ...everyStep, flow: text, input: object, safeToRepeat }),
};

/** The JSON type of a value. */
export function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

export function routesOf(given: Step['next']): Route[] {
  return typeof given === 'string' ? [{ to: given }] : (given ?? []);
}

/** Where a step can lead when it works, and when it fails. */
export function exitsOf({ next = 'end', onError }: Step): Route[] {
  return [...routesOf(next), ...routesOf(onError)];
}
