import type { AssistantMessage, Outcome, ToolCall, ToolMessage } from '@claw/core';
import { RepeatDetector } from './repeats.ts';

/** All that the loop does to the world. */
export interface Steps {
  shouldPause(): boolean;
  /** Takes in any steering, and asks the model. */
  ask(): Promise<AssistantMessage>;
  /** Whether these calls must run one at a time. */
  ordered(calls: ToolCall[]): boolean;
  /** Whatever goes wrong in the tool is a failed result. */
  run(call: ToolCall): Promise<ToolMessage>;
  store(message: AssistantMessage | ToolMessage): void;
  /** Commits the ending, together with the answer if there is one. */
  finish(outcome: Outcome, answer?: AssistantMessage): Promise<void>;
}

/**
 * Asks the model and runs its tools until it answers. Calls are stored before they run and each result as
 * it comes, so after a crash a call without a result is one whose outcome is unknown. For the same reason
 * the loop pauses only before a model call.
 */
export async function loop(steps: Steps): Promise<void> {
  const repeats = new RepeatDetector();
  const run = async (call: ToolCall): Promise<void> => steps.store(repeats.note(call, await steps.run(call)));

  while (!steps.shouldPause()) {
    const reply = await steps.ask();
    if (reply.calls.length === 0) return steps.finish({ status: 'answered', text: reply.text }, reply);

    steps.store(reply);
    if (steps.ordered(reply.calls)) for (const call of reply.calls) await run(call);
    else await Promise.all(reply.calls.map(run));

    if (repeats.stuck) return steps.finish({ status: 'failed', text: repeats.stuck });
  }
}
