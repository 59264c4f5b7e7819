import type { Signature } from '@claw/registry/client';
import type { Packed } from './pack.ts';

/** A place to publish to. */
export interface Destination {
  /** For "Published to …". */
  name: string;
  /**
   * Throws if it is plain that the package would be refused, and changes nothing. Returns the signature of
   * the version that users have now, where that is known.
   */
  check(packed: Packed): Promise<Signature | undefined>;
  /** Returns what to tell the author next. */
  send(packed: Packed): Promise<string>;
}

export function alreadyIn(where: string): Error {
  return new Error(`it is in ${where} already, and a version never changes. Raise the version.`);
}
