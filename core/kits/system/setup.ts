import type { Finding } from '../../contracts/index.ts';

/** A mistake in the owner's set-up, which serves both as a tool's error and as a finding of `claw doctor`. */
export class SetupError extends Error {
  readonly finding: Finding;

  constructor(problem: string, fix: string) {
    super(`${problem} ${fix}`);
    this.finding = { problem, fix };
  }
}

/** Runs a trial for each item, and returns the distinct findings of the `SetupError`s that they throw. */
export async function findingsOf<Item>(items: Item[], trial: (item: Item) => unknown): Promise<Finding[]> {
  const results = await Promise.allSettled(items.map(async (item) => trial(item)));
  const errors: unknown[] = results.flatMap((result) => (result.status === 'rejected' ? result.reason : []));
  const findings = errors.map((error) => {
    if (error instanceof SetupError) return [error.message, error.finding] as const;
    throw error;
  });
  return [...new Map(findings).values()];
}
