import type { Courier, DeliveryStatus, NotSent, Output, Store } from '@claw/core';
import { isNotSent, messageOf, notSent } from '@claw/core/lib';
import { addressKey } from '@claw/core/lib/conversation';
import type { OutboxTables, PieceRecord } from './tables.ts';

export interface DeliveryProblem {
  status: DeliveryStatus;
  problem: string;
}

export interface PieceSenderParts {
  store: Store;
  tables: OutboxTables;
  redact: (text: string) => string;
  /** Called in the transaction that settles these outputs. */
  report: (outputs: Output[], trouble: DeliveryProblem) => void;
}

/** Sends outputs piece by piece, and never repeats a piece that may have arrived. */
export class PieceSender {
  readonly #parts: PieceSenderParts;
  /** How to store what the platform said of a piece, by its output, for as long as the store refuses that. */
  readonly #unrecorded = new Map<string, () => void>();

  /** The outputs of which the platform has been handed a piece, and has not answered. */
  readonly #inFlight = new Set<string>();

  constructor(parts: PieceSenderParts) {
    this.#parts = parts;
  }

  /** Drops a lane's stale outputs together, so that the owner gets one notice and not a flood. */
  expire(lane: string): void {
    const { store, tables, report } = this.#parts;
    const stale = tables.stale(lane);
    if (stale.length === 0) return;
    const problem = 'it could not be sent in time';
    const { begun = [], unsent = [] } = Object.groupBy(stale, ({ id }) =>
      hasBegun(tables.pieces(id)) ? 'begun' : 'unsent',
    );
    store.transaction(() => {
      for (const output of begun) {
        tables.settle(output.id, 'unknown', problem);
        report([output], { status: 'unknown', problem });
      }
      for (const { id } of unsent) tables.settle(id, 'expired', problem);
      if (unsent.length > 0) report(unsent, { status: 'expired', problem });
    });
  }

  withdraw(id: string, why: string): boolean {
    const { store, tables } = this.#parts;
    const begun = this.#inFlight.has(id) || this.#unrecorded.has(id) || hasBegun(tables.pieces(id));
    if (begun || !tables.isWaiting(id)) return false;
    store.transaction(() => tables.settle(id, 'withdrawn', why));
    return true;
  }

  cutShort({ id, to, turn }: Output): void {
    const { store, tables } = this.#parts;
    const pieces = tables.pieces(id);
    const sent = pieces.filter(({ status }) => status !== 'pending').length;
    store.transaction(() => {
      tables.settle(id, 'withdrawn', `it was stopped after part ${sent} of ${pieces.length}`);
      for (const later of tables.waiting(addressKey(to)))
        if (turn && later.turn === turn) this.withdraw(later.id, 'it was stopped');
    });
  }

  /** Returns the refusal that holds the output back, if there is one. */
  async send(output: Output, courier: Courier, signal: AbortSignal): Promise<NotSent | undefined> {
    const { store, tables } = this.#parts;
    if (this.#unrecorded.has(output.id)) return this.#catchUp(output);
    const stored = tables.pieces(output.id);
    const pieces = stored.length > 0 ? stored : await split(output, courier);
    if (pieces.length === 0) tables.settle(output.id, 'delivered');

    for (const piece of pieces) {
      if (piece.status === 'sending' && !courier.deduplicates) {
        piece.status = 'unknown';
        piece.problem = 'claw stopped in the middle of sending it';
        this.#record(output, pieces, piece);
      }
      if (piece.status !== 'pending' && piece.status !== 'sending') continue;

      await courier.pace(output.to);
      signal.throwIfAborted();
      if (!tables.isWaiting(output.id)) break;
      piece.status = 'sending';
      // The first commit journals every piece, so that a restart cannot split the rest differently.
      const changed = piece.number === 0 ? pieces : [piece];
      // A lone piece that may be repeated needs no record of having been begun.
      if (pieces.length > 1 || !courier.deduplicates)
        store.transaction(() => changed.forEach((each) => tables.savePiece(output.id, each)));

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
    const { store, tables, report } = this.#parts;
    // It was cut short meanwhile.
    if (pieces.length > 1 && !tables.isWaiting(output.id)) return;
    if (piece.status === 'pending' || piece !== pieces.at(-1)) return tables.savePiece(output.id, piece);

    const trouble = findProblem(pieces, 'unknown') ?? findProblem(pieces, 'failed');
    store.transaction(() => {
      tables.settle(output.id, trouble?.status ?? 'delivered', trouble?.problem);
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

function findProblem(pieces: PieceRecord[], status: 'unknown' | 'failed'): DeliveryProblem | undefined {
  const piece = pieces.find((each) => each.status === status);
  if (!piece) return undefined;
  const part = pieces.length > 1 ? `part ${piece.number + 1} of ${pieces.length}: ` : '';
  return { status, problem: `${part}${piece.problem}` };
}
