import type { Actor, Address, Content, Grant, Outbox, Question } from '@claw/core';
import { fenced, grantCommand, unlessAborted, within } from '@claw/core/lib';
import { describeGrant } from './grants.ts';

export type Answer = 'once' | 'always' | 'no';

interface Open {
  agent: string;
  question: Question;
  answer: PromiseWithResolvers<Answer>;
}

/** Questions to the owner. They live only as long as the tool call that waits for them. */
export class Approvals {
  readonly #outbox: Outbox;
  readonly #grant: (agent: string, grant: Grant) => void;
  readonly #open = new Map<string, Open>();
  readonly #attended = new Set<Address>();
  #closed = false;

  constructor(outbox: Outbox, grant: (agent: string, grant: Grant) => void) {
    this.#outbox = outbox;
    this.#grant = grant;
  }

  async ask(actor: Actor, question: Question, waitMs: number): Promise<void> {
    const { turn, signal } = actor;
    const to = this.#whereToAsk(actor);
    if (!to) throw new Error(unasked(actor, question));

    const code = crypto.randomUUID().slice(0, 6);
    const open: Open = { agent: turn.conversation.agent, question, answer: Promise.withResolvers() };
    this.#open.set(code, open);
    try {
      const expiresAt = Date.now() + waitMs;
      this.#outbox.post({
        id: `${turn.id}#approval.${code}`,
        to,
        turn: turn.id,
        expiresAt,
        ...phrase(code, open),
      });
      const late = `The owner did not answer in time, so you may not ${question.action}.`;
      const answer = await within(waitMs, () => unlessAborted(signal, open.answer.promise), late);
      if (answer === 'no') throw new Error(`The owner said no: you may not ${question.action}.`);
    } finally {
      this.#open.delete(code);
    }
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
  #whereToAsk({ rights, turn }: Actor): Address | undefined {
    if (!rights.mayAsk || this.#closed) return undefined;
    const present = turn.inputs.findLast(({ origin, attended }) => origin === 'owner' && attended);
    return present?.replyTo ?? this.#outbox.ownerChat() ?? [...this.#attended].at(-1);
  }
}

function phrase(code: string, { agent, question: { action, detail, always, lasting } }: Open): Content {
  const buttons = [
    { label: lasting ? 'Yes' : 'Once', reply: `/approve ${code}` },
    ...(always ? [{ label: 'Always', reply: `/approve ${code} always` }] : []),
    { label: 'No', reply: `/deny ${code}` },
  ];
  const lines = [
    `${agent === 'main' ? '' : `${agent}: `}May I ${action}?`,
    fenced(visible(detail)),
    ...(always ? ['"Always" allows:', fenced(visible(describeGrant(always)))] : []),
    `Answer ${buttons.map(({ reply }) => `\`${reply}\``).join(' or ')}.`,
  ];
  return { text: lines.join('\n'), buttons };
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
