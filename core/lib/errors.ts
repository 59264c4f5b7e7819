import type { InputRefused, ModelError, NotSent } from '../contracts/index.ts';

// Each plugin has its own copy of this file, so errors are told apart by a field and not by their class.

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message of the first cause. `fetch` says only "fetch failed", and a host with several addresses nothing. */
export function rootCause(error: unknown): string {
  const cause: unknown =
    error instanceof AggregateError ? error.errors[0] : (error as Error | undefined)?.cause;
  return cause instanceof Error ? rootCause(cause) : messageOf(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}

/** Runs a file operation, and returns nothing where the file does not exist. */
export function unlessMissing<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export function notSent(retry: NotSent['retry'], message: string, retryAfterMs?: number): NotSent {
  return Object.assign(new Error(message), { name: 'NotSent', retry, retryAfterMs });
}

export function isNotSent(error: unknown): error is NotSent {
  return error instanceof Error && error.name === 'NotSent';
}

export function inputRefused(code: InputRefused['code'], message: string): InputRefused {
  return Object.assign(new Error(message), { name: 'InputRefused', code });
}

export function isInputRefused(error: unknown): error is InputRefused {
  return error instanceof Error && error.name === 'InputRefused';
}

export function modelError(
  kind: ModelError['kind'],
  message: string,
  retryAfterMs?: number,
  sign?: ModelError['sign'],
): ModelError {
  return Object.assign(new Error(message), { name: 'ModelError', kind, retryAfterMs, sign });
}

export function isModelError(error: unknown): error is ModelError {
  return error instanceof Error && error.name === 'ModelError';
}
