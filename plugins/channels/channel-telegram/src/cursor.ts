import type { ChannelLink, Log } from '@claw/core';

interface Place {
  /** Every update below it is committed, and may be acknowledged. */
  offset?: number;
  /** The last update of each album past the offset whose handing over has begun. */
  albumEnds?: number[];
}

interface Stored extends Place {
  version: 1;
  fingerprint: string;
  savedAt: number;
}

/** Telegram keeps updates for a day, and after a quiet week it numbers them afresh, perhaps lower. */
const MAX_CURSOR_AGE_MS = 24 * 60 * 60 * 1000;

/** How far one token's updates have been handled. To lose it costs only repeats, which are harmless. */
export class Cursor {
  readonly #link: ChannelLink;
  readonly #fingerprint: string;
  #stored?: Stored;

  constructor(link: ChannelLink, fingerprint: string, log: Log) {
    this.#link = link;
    this.#fingerprint = fingerprint;
    const stored: Stored | undefined = JSON.parse(link.recall('cursor') ?? 'null');
    if (stored?.version === 1 && stored.fingerprint === fingerprint) this.#stored = stored;
    else if (stored) log.info(`${link.name} has a new token, so it begins at the oldest update that waits.`);
  }

  get place(): Place {
    return this.#stored && Math.abs(Date.now() - this.#stored.savedAt) < MAX_CURSOR_AGE_MS
      ? this.#stored
      : {};
  }

  save(place: Place): void {
    const stored: Stored = { version: 1, fingerprint: this.#fingerprint, savedAt: Date.now(), ...place };
    this.#link.remember('cursor', JSON.stringify(stored));
    this.#stored = stored;
  }
}
