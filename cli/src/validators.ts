import type { ValidateFunction } from 'ajv';

/** The build puts the bundled plugins' schemas here, compiled and keyed by their text. See scripts/validators.ts. */
export const VALIDATORS: [schema: string, check: ValidateFunction][] = [];
