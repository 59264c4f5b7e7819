import type { Courier, DeliveryStatus, NotSent, Output, Store } from '@claw/core';
import { isNotSent, messageOf, notSent } from '@claw/core/lib';
import { addressKey } from '@claw/core/lib/conversation';
import type { Journal, PieceRecord } from './journal.ts';

export interface Trouble {
  status: DeliveryStatus;
  problem: string;
}

export interface SenderParts {
  store: Store;
  journal: Journal;
  redact: (text: string) => string;
  /** Called in the transaction that settles these outputs. */
  report: (outputs: Output[], trouble: Trouble) => void;
}

/** Sends outputs piece by piece, and never repeats a piece that may have arrived. */
export class Sender {
  readonly #parts: SenderParts;
  /** How to store what the platform said of a piece, by its output, for as long as the store refuses that. */
  readonly #unrecorded = new Map<string, () => void>();

  /** The outputs of which the platform has been handed a piece, and has not answered. */
  readonly #inFlight = new Set<string>();

  constructor(parts: SenderParts) {
    this.#parts = parts;
  }

  /** Drops a lane's stale outputs together, so that the owner gets one notice and not a flood. */
  expire(lane: string): void {
    const { store, journal, report } = this.#parts;
    const stale = journal.stale(lane);
    if (stale.length === 0) return;
    const problem = 'it could not be sent in time';
    const { begun = [], unsent = [] } = Object.groupBy(stale, ({ id }) =>
      hasBegun(journal.pieces(id)) ? 'begun' : 'unsent',
    );
    store.transaction(() => {
      for (const output of begun) {
        journal.settle(output.id, 'unknown', problem);
        report([output], { status: 'unknown', problem });
      }
      for (const { id } of unsent) journal.settle(id, 'expired', problem);
      if (unsent.length > 0) report(unsent, { status: 'expired', problem });
    });
  }

  withdraw(id: string, why: string): boolean {
    const { store, journal } = this.#parts;
    const begun = this.#inFlight.has(id) || this.#unrecorded.has(id) || hasBegun(journal.pieces(id));
    if (begun || !journal.isWaiting(id)) return false;
    store.transaction(() => journal.settle(id, 'withdrawn', why));
    return true;
  }

  cutShort({ id, to, turn }: Output): void {
    const { store, journal } = this.#parts;
    const pieces = journal.pieces(id);
    const sent = pieces.filter(({ status }) => status !== 'pending').length;
    store.transaction(() => {
      journal.settle(id, 'withdrawn', `it was stopped after part ${sent} of ${pieces.length}`);
      for (const later of journal.waiting(addressKey(to)))
        if (turn && later.turn === turn) this.withdraw(later.id, 'it was stopped');
    });
  }

  /** Returns the refusal that holds the output back, if there is one. */
  async send(output: Output, courier: Courier, signal: AbortSignal): Promise<NotSent | undefined> {
    const { store, journal } = this.#parts;
    if (this.#unrecorded.has(output.id)) return this.#catchUp(output);
    const stored = journal.pieces(output.id);
    const pieces = stored.length > 0 ? stored : await split(output, courier);
    if (pieces.length === 0) journal.settle(output.id, 'delivered');

    for (const piece of pieces) {
      if (piece.status === 'sending' && !courier.deduplicates) {
        piece.status = 'unknown';
        piece.problem = 'claw stopped in the middle of sending it';
        this.#record(output, pieces, piece);
      }
      if (piece.status !== 'pending' && piece.status !== 'sending') continue;

      await courier.pace(output.to);
      signal.throwIfAborted();
      if (!journal.isWaiting(output.id)) break;
      piece.status = 'sending';
      // The first commit journals every piece, so that a restart cannot split the rest differently.
      const changed = piece.number === 0 ? pieces : [piece];
      // A lone piece that may be repeated needs no record of having been begun.
      if (pieces.length > 1 || !courier.deduplicates)
        store.transaction(() => changed.forEach((each) => journal.savePiece(output.id, each)));

      this.#inFlight.add(output.id);
      const refusal = await this.#attempt(output, courier, piece, piece === pieces.at(-1));
      this.#inFlight.delete(output.id);
      const record = (): void => this.#record(output, pieces, piece);
      this.#unrecorded.set(output.id, record);
      // Where a repeat is harmless, the record can wait to share a commit.
      if (courier.deduplicates) await store.batch(record);
      else record();
      this.#unrecorded.delete(output.id);
      if (refusal) return refusal;
    }
    return undefined;
  }

  #catchUp({ id }: Output): undefined {
    this.#unrecorded.get(id)!();
    this.#unrecorded.delete(id);
  }

  /** Sets the piece's status from what the platform said. */
  async #attempt(
    output: Output,
    courier: Courier,
    piece: PieceRecord,
    last: boolean,
  ): Promise<NotSent | undefined> {
    const { id, to, turn } = output;
    const ending = last ? output.ending : undefined;
    try {
      await courier.send({ ...piece.content, id: `${id}/${piece.number}`, to, turn, ending });
      piece.status = 'delivered';
      return undefined;
    } catch (error) {
      piece.problem = this.#parts.redact(messageOf(error));
      const refusal = isNotSent(error)
        ? error
        : courier.deduplicates
          ? notSent('later', piece.problem)
          : undefined;
      piece.status = !refusal ? 'unknown' : refusal.retry === 'never' ? 'failed' : 'pending';
      return piece.status === 'pending' ? refusal : undefined;
    }
  }

  /** Stores a piece's status, and with the last piece the output's. */
  #record(output: Output, pieces: PieceRecord[], piece: PieceRecord): void {
    const { store, journal, report } = this.#parts;
    // It was cut short meanwhile.
    if (pieces.length > 1 && !journal.isWaiting(output.id)) return;
    if (piece.status === 'pending' || piece !== pieces.at(-1)) return journal.savePiece(output.id, piece);

    const trouble = troubleIn(pieces, 'unknown') ?? troubleIn(pieces, 'failed');
    store.transaction(() => {
      journal.settle(output.id, trouble?.status ?? 'delivered', trouble?.problem);
      if (trouble) report([output], trouble);
    });
  }
}

async function split(output: Output, courier: Courier): Promise<PieceRecord[]> {
  return (await courier.split(output)).map((content, number) => ({ number, content, status: 'pending' }));
}

function hasBegun(pieces: PieceRecord[]): boolean {
  return pieces.some(({ status }) => status !== 'pending');
}

function troubleIn(pieces: PieceRecord[], status: 'unknown' | 'failed'): Trouble | undefined {
  const piece = pieces.find((each) => each.status === status);
  if (!piece) return undefined;
  const part = pieces.length > 1 ? `part ${piece.number + 1} of ${pieces.length}: ` : '';
  return { status, problem: `${part}${piece.problem}` };
}
