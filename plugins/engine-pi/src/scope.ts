import type { Call, Context, Rights, Turn } from '@claw/core';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;

/** Past this, a message or a tool's result is cut, and the whole is saved to a file. */
export const MOST_CHARACTERS = 60_000;

/** All that one turn works with. */
export interface TurnScope {
  ctx: Ctx;
  turn: Turn;
  /** As it holds for the turn's agent. */
  config: Ctx['config'];
  /** The turn's own signal, or its time running out. */
  signal: AbortSignal;
}

/** To the sandbox and the policy, a whole run of pi is one tool call. */
export function callOf(turn: Turn, rights: Rights, signal: AbortSignal): Call {
  const untrusted = { turn: true, context: true };
  return {
    id: turn.id,
    tool: 'pi',
    turn,
    signal,
    rights,
    tools: [],
    outputLimit: MOST_CHARACTERS,
    untrusted,
  };
}
