import type { Address, Attendant, Log, OpenQuestion, Outbox, TurnInfo } from '@claw/core';
import { messageOf, oneLine } from '@claw/core/lib';
import { addressKey, replyAddresses } from '@claw/core/lib/conversation';
import { asLine, asMessage, unlinked } from './wording.ts';

/** An owner who has touched no key for this long has walked away. */
const PRESENT_MS = 15 * 60_000;

type Source = Pick<OpenQuestion, 'conversation' | 'turn'>;

/** A question as a message in one chat. */
export interface Posting {
  id: string;
  to: Address;
  at: number;
  /** The commands whose replies have brought it up again. */
  repeatedBy: Set<string>;
}

export interface QuestionToShow {
  question: OpenQuestion;
  /** What is wanted, to follow "I may". */
  action: string;
  turn: TurnInfo;
  waitMs: number;
  /** How long it stays out of the chat app while the owner is at a terminal or a page. */
  quietMs: number;
}

export interface ShownQuestion extends QuestionToShow {
  at: number;
  postings: Posting[];
  timer?: NodeJS.Timeout;
}

export interface QuestionEnding {
  allowed: boolean;
  text: string;
  /** Where the answer came from. */
  by?: Address;
}

export interface QuestionRouterParts {
  outbox: Outbox;
  log: Log;
  showsQuestions(channel: string): boolean;
}

/** Where questions appear: at once at every attendant, and in the owner's chat app unless they are at one. */
export class QuestionRouter {
  readonly #parts: QuestionRouterParts;
  readonly #attendants = new Set<Attendant>();
  readonly #shown = new Map<string, ShownQuestion>();
  /** When each chat last had a question withdrawn, which the owner may have been about to answer. */
  readonly #withdrawnAt = new Map<string, number>();
  #owner?: { to: Address; at: number };

  constructor(parts: QuestionRouterParts) {
    this.#parts = parts;
  }

  get shown(): ShownQuestion[] {
    return [...this.#shown.values()];
  }

  /** An owner who was there when the turn began can still open a terminal or a page. */
  canReach(turn: TurnInfo): boolean {
    const answerable = this.#attendantsOf(sourceOf(turn)).some(({ onlyWatches }) => !onlyWatches);
    return answerable || !!ownersChatOfTurn(turn) || !!this.#parts.outbox.latestChat();
  }

  /** Whether someone at this address is shown such a question, and can answer it. */
  isAttended(to: Address, source: Source): boolean {
    return this.#attendantsOf(source).some((each) => !each.onlyWatches && isSameChat(each.to, to));
  }

  withdrawnAt({ channel, chat }: Address): number {
    return this.#withdrawnAt.get(addressKey({ channel, chat })) ?? -Infinity;
  }

  attend(attendant: Attendant, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#attendants.add(attendant);
    for (const { question } of this.shown) if (wants(attendant, question)) attendant.show(question);
    signal.addEventListener('abort', () => {
      this.#attendants.delete(attendant);
      this.#routeAll();
    });
  }

  noteOwnerAt(to: Address): void {
    this.#owner = { to, at: Date.now() };
    if (!this.#parts.showsQuestions(to.channel)) this.#routeAll();
  }

  show(showing: QuestionToShow): void {
    const { question } = showing;
    const shown: ShownQuestion = { ...showing, at: Date.now(), postings: [] };
    this.#route(shown);
    this.#shown.set(question.code, shown);
    for (const attendant of this.#attendantsOf(question)) this.#logIfFails(() => attendant.show(question));
  }

  settle(code: string, { allowed, text, by }: QuestionEnding): void {
    const shown = this.#shown.get(code);
    if (!shown) return;
    this.#shown.delete(code);
    clearTimeout(shown.timer);
    const place =
      by &&
      (this.#attendants.values().find(({ to }) => to.channel === by.channel)?.where ?? `on ${by.channel}`);
    const elsewhere = place ? `Answered ${place}. ${text}` : text;

    for (const attendant of this.#attendantsOf(shown.question)) {
      const said = by && isSameChat(attendant.to, by) ? text : elsewhere;
      this.#logIfFails(() => attendant.settle(shown.question, { allowed, text: said }));
    }
    for (const posting of shown.postings) {
      if (by && isSameChat(posting.to, by)) continue;
      // Where nobody has answered, the turn's own reply says what came of it.
      const isExplained =
        !by && !allowed && replyAddresses(shown.turn.inputs).some((to) => isSameChat(to, posting.to));
      const hasReply = isExplained && shown.turn.origin === 'owner';
      this.#logIfFails(() => this.#withdraw(shown, posting, hasReply ? undefined : elsewhere));
    }
  }

  summarise(command: TurnInfo): { turn: string; line: string }[] {
    const here = command.inputs[0]?.replyTo;
    return this.shown.map(({ question, postings }) => {
      for (const { to, repeatedBy } of postings) if (here && isSameChat(to, here)) repeatedBy.add(command.id);
      return { turn: question.turn, line: asLine(question) };
    });
  }

  #withdraw({ action, at, waitMs }: ShownQuestion, { id, to }: Posting, note: string | undefined): void {
    const { outbox } = this.#parts;
    this.#withdrawnAt.set(addressKey({ channel: to.channel, chat: to.chat }), Date.now());
    // One that never got through in time is left to expire, so that the owner hears of that.
    const isLate = Date.now() >= at + waitMs;
    if (!isLate && outbox.withdraw(id, 'the question was settled first')) return;
    if (note)
      outbox.post({
        id: `${id}.settled`,
        to,
        text: unlinked(oneLine(`Whether I may ${action} is settled. ${note}`)),
      });
  }

  #routeAll(): void {
    for (const shown of this.shown) this.#logIfFails(() => this.#route(shown));
  }

  /** Sends the question to the chats that should have it by now. */
  #route(shown: ShownQuestion): void {
    const { outbox } = this.#parts;
    const { question, turn, postings } = shown;
    clearTimeout(shown.timer);
    const quietMs = this.#quietUntil(shown) - Date.now();
    if (quietMs > 0) {
      shown.timer = setTimeout(() => this.#logIfFails(() => this.#route(shown)), quietMs);
      return;
    }
    for (const to of [ownersChatOfTurn(turn), outbox.latestChat()]) {
      if (!to || this.#parts.showsQuestions(to.channel) || postings.some((each) => isSameChat(each.to, to)))
        continue;
      const id = `${turn.id}#approval.${question.code}.${postings.length}`;
      outbox.post({ id, to, turn: turn.id, expiresAt: shown.at + shown.waitMs, ...asMessage(question) });
      postings.push({ id, to, at: Date.now(), repeatedBy: new Set() });
    }
  }

  /** Each key that the owner presses puts it off, but half of the time to answer is always left. */
  #quietUntil({ question, at, quietMs, waitMs }: ShownQuestion): number {
    const owner = this.#owner;
    const sees = ({ to, onlyWatches }: Attendant): boolean =>
      !onlyWatches && to.channel === owner?.to.channel;
    if (!owner || at - owner.at > PRESENT_MS || !this.#attendantsOf(question).some(sees)) return 0;
    return Math.min(Math.max(at, owner.at) + quietMs, at + waitMs / 2);
  }

  #attendantsOf(source: Source): Attendant[] {
    return [...this.#attendants].filter((attendant) => wants(attendant, source));
  }

  /** One attendant or chat that fails must not keep a question, or its answer, from the others. */
  #logIfFails(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#parts.log.warn(`A question was not brought up to date everywhere: ${messageOf(error)}`);
    }
  }
}

export function isSameChat(one: Address, other: Address): boolean {
  return one.channel === other.channel && one.chat === other.chat;
}

export function sourceOf({ id, conversation }: TurnInfo): Source {
  return { conversation: conversation.id, turn: id };
}

function wants({ awaiting }: Attendant, { conversation, turn }: Source): boolean {
  if (!awaiting) return true;
  return awaiting.mode === 'now' ? awaiting.id === turn : awaiting.conversation === conversation;
}

function ownersChatOfTurn({ inputs }: TurnInfo): Address | undefined {
  return inputs.findLast(({ origin, attended }) => origin === 'owner' && attended)?.replyTo;
}
