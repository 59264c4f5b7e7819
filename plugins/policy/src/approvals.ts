import type { Actor, Address, Content, Grant, Outbox, Question } from '@claw/core';
import { fenced, grantCommand, unlessAborted } from '@claw/core/lib';
import type { KeptAnswers } from './answers.ts';
import { describeGrant } from './grants.ts';

export type Answer = 'once' | 'always' | 'no';

interface Open {
  code: string;
  /** Requests with one key are one question. */
  key: string;
  agent: string;
  question: Question;
  /** How long a yes holds. */
  until?: 'task' | 'topic';
  waiters: number;
  answer: PromiseWithResolvers<Answer | 'late'>;
  timer: NodeJS.Timeout;
}

/** Questions to the owner. They live only as long as a tool call waits for them. */
export class Approvals {
  readonly #outbox: Outbox;
  readonly #kept: KeptAnswers;
  readonly #grant: (agent: string, grant: Grant) => void;
  readonly #open = new Map<string, Open>();
  readonly #attended = new Set<Address>();
  #closed = false;

  constructor(outbox: Outbox, kept: KeptAnswers, grant: (agent: string, grant: Grant) => void) {
    this.#outbox = outbox;
    this.#kept = kept;
    this.#grant = grant;
  }

  async ask(actor: Actor, question: Question, waitMs: number): Promise<void> {
    const { turn, signal, rights } = actor;
    const { covers, action, detail, always, files } = question;
    if (!rights.mayAsk) throw new Error(unasked(actor, question));
    const topic = covers?.until === 'topic' ? await this.#kept.topicOf(turn) : undefined;
    if (covers && this.#kept.allows(turn, covers, topic)) return;
    signal.throwIfAborted();

    const about = covers?.subject ?? [action, detail, always, files];
    const key = JSON.stringify([turn.conversation.id, topic ?? turn.id, about]);
    const until = covers && (topic === undefined ? 'task' : 'topic');
    const open =
      this.#open.values().find((each) => each.key === key) ??
      this.#put(actor, { key, question, until }, waitMs);
    open.waiters++;
    const answer = await unlessAborted(signal, open.answer.promise).finally(() => {
      if (--open.waiters > 0) return;
      clearTimeout(open.timer);
      this.#open.delete(open.code);
    });

    if (answer === 'once' || answer === 'always') return covers && this.#kept.keepYes(turn, covers, topic);
    const why = answer === 'no' ? 'The owner said no:' : 'The owner did not answer in time, so';
    const refusal = new Error(`${why} you may not ${action}.`);
    if (covers) this.#kept.keepNo(turn, covers, refusal);
    throw refusal;
  }

  #put(actor: Actor, asked: Pick<Open, 'key' | 'question' | 'until'>, waitMs: number): Open {
    const { turn } = actor;
    const to = this.#whereToAsk(actor);
    if (!to) throw new Error(unasked(actor, asked.question));

    const code = crypto.randomUUID().slice(0, 6);
    const answer = Promise.withResolvers<Answer | 'late'>();
    const described = { ...asked, code, agent: turn.conversation.agent };
    const id = `${turn.id}#approval.${code}`;
    this.#outbox.post({ id, to, turn: turn.id, expiresAt: Date.now() + waitMs, ...phrase(described) });
    const open = {
      ...described,
      answer,
      waiters: 0,
      timer: setTimeout(() => answer.resolve('late'), waitMs),
    };
    this.#open.set(code, open);
    return open;
  }

  /** Returns what to tell the owner. */
  answer(code: string, answer: Answer): string {
    const open = this.#open.get(code);
    if (!open) throw new Error('No question with that code is open. It may have expired or been answered.');
    const grant = answer === 'always' ? open.question.always : undefined;
    if (grant) this.#grant(open.agent, grant);

    this.#open.delete(code);
    open.answer.resolve(answer);
    if (grant) return `Allowed from now on: ${describeGrant(grant)}. /grants takes it back.`;
    if (answer === 'no') return 'Refused.';
    if (open.until) return `Allowed for the rest of this ${open.until}.`;
    return open.question.lasting ? 'Allowed.' : 'Allowed once.';
  }

  attend(to: Address): () => void {
    const own = { ...to };
    this.#attended.add(own);
    return () => void this.#attended.delete(own);
  }

  /** Withdraws the open questions and asks no more, since their answers would reach another process. */
  close(): void {
    this.#closed = true;
    for (const { answer } of this.#open.values()) {
      answer.reject(new Error('claw restarted before the owner answered. You may ask again.'));
    }
  }

  /** The chat that the owner is speaking in, or else their private chat, or else the last that they have opened. */
  #whereToAsk({ turn }: Actor): Address | undefined {
    if (this.#closed) return undefined;
    const present = turn.inputs.findLast(({ origin, attended }) => origin === 'owner' && attended);
    return present?.replyTo ?? this.#outbox.ownerChat() ?? [...this.#attended].at(-1);
  }
}

function phrase({
  code,
  agent,
  until,
  question,
}: Pick<Open, 'code' | 'agent' | 'until' | 'question'>): Content {
  const { action, detail, always, lasting, files } = question;
  const buttons = [
    { label: lasting || until ? 'Yes' : 'Once', reply: `/approve ${code}` },
    ...(always ? [{ label: 'Always', reply: `/approve ${code} always` }] : []),
    { label: 'No', reply: `/deny ${code}` },
  ];
  const lines = [
    `${agent === 'main' ? '' : `${agent}: `}May I ${action}?`,
    fenced(visible(detail)),
    ...(until ? [`A yes holds for the rest of this ${until}.`] : []),
    ...(always ? ['"Always" allows:', fenced(visible(describeGrant(always)))] : []),
    `Answer ${buttons.map(({ reply }) => `\`${reply}\``).join(' or ')}.`,
  ];
  return { text: lines.join('\n'), buttons, files };
}

/** Spells out control and direction characters, which could make a command look like another. */
function visible(text: string): string {
  return text.replaceAll(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (mark) => `\\u{${mark.codePointAt(0)!.toString(16)}}`);
}

function unasked(actor: Actor, { action, always }: Question): string {
  if (!actor.rights.mayAsk) return `You may not ${action}: that is outside this conversation's rights.`;
  const refusal = `You may not ${action} without the owner's approval, and nobody can be asked now.`;
  if (!always) return `${refusal} They can approve it in \`claw chat\`.`;
  return `${refusal} They can allow it with: ${grantCommand(actor.turn.conversation.agent, always)}`;
}
