import { hash } from 'node:crypto';
import type { History, Question, Store, TurnInfo } from '@claw/core';

type Covers = NonNullable<Question['covers']>;

interface Refusal {
  error: Error;
  /** How many messages the owner had sent to the turn. One more may have changed their mind. */
  heard: number;
}

/** The answers that outlast their question: a yes for the task or the topic, and a no for the task. */
export class KeptAnswers {
  readonly #store: Store;
  readonly #history: History;
  readonly #ofTask = new WeakMap<TurnInfo, Map<string, 'yes' | Refusal>>();

  constructor(store: Store, history: History) {
    this.#store = store;
    this.#history = history;
  }

  /**
   * A number that changes when the turn's topic ends. A job starts afresh at each run, so its topic lasts as long as
   * its instructions do.
   */
  topicOf({ conversation, inputs }: TurnInfo): number {
    if (conversation.kind === 'task') return hash('sha256', inputs[0]?.text ?? '', 'buffer').readIntBE(0, 6);
    return this.#history.start(conversation.id);
  }

  /** Takes back every yes that holds for a topic or a job, and returns how many there were. */
  forget(): number {
    return this.#store.run('DELETE FROM policy_topic_answers').changes;
  }

  /** Returns whether the owner has said yes, and throws if they have said no. */
  allows(turn: TurnInfo, { subject }: Covers, topic: number | undefined): boolean {
    const answer = this.#ofTask.get(turn)?.get(subject);
    if (answer === 'yes') return true;
    if (answer?.heard === ownersInputs(turn)) throw answer.error;
    const sql = 'SELECT 1 FROM policy_topic_answers WHERE conversation = ? AND topic = ? AND subject = ?';
    return topic !== undefined && !!this.#store.get(sql, turn.conversation.id, topic, subject);
  }

  keepYes(turn: TurnInfo, { subject }: Covers, topic: number | undefined): void {
    this.#keepForTask(turn, subject, 'yes');
    if (topic === undefined) return;
    const sql = 'INSERT OR REPLACE INTO policy_topic_answers VALUES (?, ?, ?)';
    this.#store.run(sql, turn.conversation.id, subject, topic);
  }

  keepNo(turn: TurnInfo, { subject }: Covers, error: Error): void {
    this.#keepForTask(turn, subject, { error, heard: ownersInputs(turn) });
  }

  #keepForTask(turn: TurnInfo, subject: string, answer: 'yes' | Refusal): void {
    this.#ofTask.set(turn, (this.#ofTask.get(turn) ?? new Map()).set(subject, answer));
  }
}

function ownersInputs({ inputs }: TurnInfo): number {
  return inputs.filter(({ origin }) => origin === 'owner').length;
}
