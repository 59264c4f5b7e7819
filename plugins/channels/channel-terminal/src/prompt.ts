import { constants, openSync, readSync } from 'node:fs';
import type { OpenQuestion } from '@claw/core';
import { answerIn } from '@claw/core/lib/conversation';
import { inert, spelledOut } from './text.ts';

interface Asked {
  question: OpenQuestion;
  /** Sends the reply of a choice. */
  answer(reply: string): void;
  answered?: boolean;
}

/** Asks at the controlling terminal, which is there even when stdin is a pipe. Questions are put one at a time. */
export class Prompt {
  readonly #keyboard: number;
  #queue: Asked[] = [];
  #state: 'unread' | 'reading' | 'ended' = 'unread';

  /** Nothing, unless a person can both see a question and answer it. */
  static open(): Prompt | undefined {
    try {
      const flags = constants.O_RDONLY | constants.O_NONBLOCK;
      return process.stderr.isTTY ? new Prompt(openSync('/dev/tty', flags)) : undefined;
    } catch {
      return undefined;
    }
  }

  private constructor(keyboard: number) {
    this.#keyboard = keyboard;
  }

  add(question: OpenQuestion, answer: Asked['answer']): void {
    if (this.#queue.push({ question, answer }) === 1) this.#put();
  }

  /** Ends a question, or without a code all of them, with a line about the one that is on the screen. */
  settle(code: string | undefined, text: string): void {
    const [current] = this.#queue;
    this.#queue = this.#queue.filter(({ question }) => code !== undefined && question.code !== code);
    if (!current || this.#queue[0] === current) return;
    process.stderr.write(`${current.answered ? '' : '\n'}${inert(text)}\n`);
    this.#put();
  }

  #put(): void {
    const [current] = this.#queue;
    if (!current) return;
    if (this.#state === 'unread') this.#listen();
    process.stderr.write(`${inert(spelledOut(current.question))}\n`);
    this.#offer(current);
    if (this.#state === 'ended') this.#hear('no');
  }

  #offer({ question }: Asked): void {
    process.stderr.write(
      `${question.choices.map(({ label }, index) => `${index + 1} ${label}`).join('  ')} > `,
    );
  }

  /** The end of input is a no. */
  #listen(): void {
    const { createInterface } = process.getBuiltinModule('node:readline');
    const { ReadStream } = process.getBuiltinModule('node:tty');
    this.#dropTypedAhead();
    this.#state = 'reading';
    createInterface(new ReadStream(this.#keyboard))
      .on('line', (line) => this.#hear(line))
      .on('close', () => {
        this.#state = 'ended';
        this.#hear('no');
      });
  }

  /** What was typed before a question appeared is no answer to it. */
  #dropTypedAhead(): void {
    try {
      while (readSync(this.#keyboard, Buffer.alloc(4096)) > 0);
    } catch {
      // There is no more.
    }
  }

  #hear(line: string): void {
    const [current] = this.#queue;
    if (!current || current.answered) return;
    const { choices } = current.question;
    const choice = choices[Number(line) - 1] ?? choices.find(({ answer }) => answer === answerIn(line));
    if (!choice) return this.#offer(current);
    current.answered = true;
    current.answer(choice.reply);
  }
}
