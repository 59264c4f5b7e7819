import { backoffMs } from '@claw/core/lib';

const FIRST_MS = 30_000;
/** @limit How long a model that keeps failing stays behind its fallbacks. */
const MAX_COOL_DOWN_MS = 5 * 60_000;

/** Models that failed lately. Each rests by itself, whatever its provider's other models do. */
export class CoolDowns {
  readonly #failed = new Map<string, { failures: number; at: number; restMs: number }>();

  /** A resting model goes last but is never left out, and is back in its place once it has rested. */
  order(chain: string[]): string[] {
    const resting = (model: string): number => {
      const { at = 0, restMs = 0 } = this.#failed.get(model) ?? {};
      return Number(Math.abs(Date.now() - at) < restMs);
    };
    return chain.toSorted((a, b) => resting(a) - resting(b));
  }

  /** Returns how often it has now failed in a row. */
  failed(model: string, retryAfterMs?: number): number {
    const failures = (this.#failed.get(model)?.failures ?? 0) + 1;
    const restMs = Math.min(
      retryAfterMs ?? backoffMs(failures, FIRST_MS, MAX_COOL_DOWN_MS),
      MAX_COOL_DOWN_MS,
    );
    this.#failed.set(model, { failures, at: Date.now(), restMs });
    return failures;
  }

  answered(model: string): void {
    this.#failed.delete(model);
  }
}
