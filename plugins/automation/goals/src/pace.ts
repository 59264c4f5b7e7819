// What decides whether the agent is reminded of its goal. None of it changes the goal's state.
import type { Input, Receipt } from '@claw/core';
import { oneLine } from '@claw/core/lib';

/** Each is harder to lift than the one before. */
const FAULTS = ['failed', 'capped', 'stopped', 'interrupted', 'restored'] as const;

export interface Fault {
  kind: (typeof FAULTS)[number];
  detail: string;
}

export interface Pace {
  /** The automatic turns spent on the goal since the owner last spoke, and the latest of them. */
  turns: number;
  lastTurn?: string;
  /** It stops reminders. */
  fault?: Fault;
  /** The fingerprint of the tasks when the agent began to wait for them, or was last reminded. */
  tasksSeen?: string;
}

const WAYS_ON: Record<Fault['kind'], string> = {
  failed: 'Any message, or `/goal resume`, lets it go on.',
  capped: 'Any message, or `/goal resume`, lets it go on.',
  stopped: 'Your next message, or `/goal resume`, lets it go on.',
  interrupted: 'Check what took effect, then send `/goal resume`.',
  restored: 'Check what is done already, then send `/goal resume`.',
};

/**
 * Whether it is the owner's own words.
 * A `/retry` has the origin and the trust of what it retries, so it needs no rule of its own.
 */
export function isOwnersWord({ origin, untrusted }: Input): boolean {
  return origin === 'owner' && !untrusted;
}

export function withFault(pace: Pace, fault: Fault): Pace {
  const kept = pace.fault && FAULTS.indexOf(pace.fault.kind) >= FAULTS.indexOf(fault.kind);
  return kept ? pace : { ...pace, fault };
}

export function afterEnding(pace: Pace, { input, status, reply = '' }: Receipt): Pace {
  if (status !== 'answered')
    return withFault(pace, { kind: status as Fault['kind'], detail: oneLine(reply, 400) });

  const retried = input.text === '' && !input.attachments?.length;
  const lifts = {
    failed: true,
    capped: isOwnersWord(input),
    stopped: isOwnersWord(input) || retried,
    interrupted: retried,
    restored: false,
  };
  const fault = pace.fault && !lifts[pace.fault.kind] ? pace.fault : undefined;
  return { ...pace, fault, turns: isOwnersWord(input) ? 0 : pace.turns };
}

export function describeFault({ kind, detail }: Fault): string {
  return `${kind === 'capped' || kind === 'restored' ? '' : `A turn ended as ${kind}: `}${detail}\n${WAYS_ON[kind]}`;
}
