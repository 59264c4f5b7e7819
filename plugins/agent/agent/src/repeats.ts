import type { ToolCall, ToolMessage } from '@claw/core';
import { oneLine } from '@claw/core/lib';

const WARN_AT_SAME_RESULT = 3;
/** @limit How often a turn may make the same call with the same result. */
const MAX_SAME_RESULTS = 5;
// Higher, since polling repeats a call for a good reason.
/** @limit How often a turn may make the same call with nothing new in between. */
const MAX_SAME_CALLS = 30;
/** @limit The tool calls that may fail in a row before the turn ends. */
const MAX_FAILED_CALLS = 15;

/** Notices a model that is going round in circles. */
export class RepeatDetector {
  /** Why the turn must end, once it must. */
  stuck?: string;
  readonly #seen = new Set<string>();
  /** The results of each call, since the model last made progress. */
  readonly #results = new Map<string, string[]>();
  #failures = 0;

  /** Returns the result, with a warning for the model when it is repeating itself. */
  note({ name, arguments: args }: ToolCall, result: ToolMessage): ToolMessage {
    const call = `${name} ${args}`;
    // A call that is new and succeeds is progress: the same check after each of many edits is no loop.
    if (!result.failed && !this.#seen.has(call)) this.#results.clear();
    this.#seen.add(call);
    const results = [...(this.#results.get(call) ?? []), result.text];
    this.#results.set(call, results);
    this.#failures = result.failed ? this.#failures + 1 : 0;

    const same = results.filter((text) => text === result.text).length;
    if (same >= MAX_SAME_RESULTS || results.length >= MAX_SAME_CALLS) {
      this.#stop(`I kept repeating the same \`${name}\` call`, result);
    } else if (this.#failures >= MAX_FAILED_CALLS) {
      this.#stop(`${this.#failures} tool calls in a row failed`, result);
    }
    if (same < WARN_AT_SAME_RESULT) return result;
    const warning = `You have made this call ${same} times with this result. Do something else, or tell the user.`;
    return { ...result, text: `${result.text}\n\n${warning}` };
  }

  #stop(why: string, last: ToolMessage): void {
    this.stuck = `I stopped, because ${why}. The last result was: ${oneLine(last.text, 200)}`;
  }
}
