import type { Actor, Context, Rights, Turn, TurnInfo } from '@claw/core';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;

/** @limit A message or a tool's result as pi sees it. The whole of a longer one is saved to a file. */
export const MAX_TEXT_CHARS = 60_000;

/** All that one turn works with. */
export interface TurnScope {
  ctx: Ctx;
  turn: Turn;
  /** As it holds for the turn's agent. */
  config: Ctx['config'];
  /** The turn's own signal, or its time running out. */
  signal: AbortSignal;
}

/** pi's tools read files and run commands, and claw sees neither until it is done. So pi is always exposed. */
export function piActor(turn: TurnInfo, rights: Rights, signal: AbortSignal): Actor {
  return { turn, rights, signal, exposed: true };
}
