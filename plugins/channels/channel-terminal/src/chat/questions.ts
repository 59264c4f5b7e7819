import { oneLine } from '@claw/core/lib';
import { type Component, matchesKey, parseKey, wrapTextWithAnsi } from '@earendil-works/pi-tui';
import { replaceControls } from '../text.ts';
import { accent, bold, notable } from './theme.ts';

export interface QueuedQuestion {
  /** Set where work waits for the answer. Such a question stays until it is settled, here or elsewhere. */
  approval?: { code: string; title: string; turn: string };
  /** Any other question takes its place, since the answer to that one may settle it. */
  offer?: boolean;
  /** Shows what is asked, once this question is the current one. */
  show?(): void;
  choices: { label: string; pick(): unknown }[];
}

/**
 * The choices of the question that is open. Its keys are digits and nothing is selected at first, so that
 * neither the first letter of a message nor a second Enter can allow anything.
 */
export class QuestionQueue implements Component {
  #queue: QueuedQuestion[] = [];
  #selected = -1;
  /** Something else has been said below it. */
  #talkedOver = false;
  /** Its answer is on its way, and a second key press must not count. */
  #answered?: QueuedQuestion;

  get current(): QueuedQuestion | undefined {
    return this.#queue[0];
  }

  /** The code of the approval that a typed yes could only be meant for. */
  get lastWord(): string | undefined {
    return this.#talkedOver ? undefined : this.current?.approval?.code;
  }

  /** Whether an offer is the last thing that was said. Its choices are yes and no. */
  get isOffering(): boolean {
    return !!this.current?.offer && !this.#talkedOver;
  }

  /** Approvals go ahead of the choices that nothing waits for, of which only the newest is kept. */
  add(question: QueuedQuestion): void {
    const approvals = this.#queue.filter(({ approval }) => approval);
    const idle = this.#queue.filter(({ approval, offer }) => question.approval && !approval && !offer);
    this.#set([...approvals, question, ...idle]);
  }

  /** Ends an approval, or without a code all of them. `announce` is called if it was on the screen. */
  settle(code: string | undefined, announce: () => void): void {
    const left = this.#queue.filter(
      ({ approval }) => !approval || (code !== undefined && approval.code !== code),
    );
    if (this.current && left[0] !== this.current) announce();
    this.#set(left);
  }

  /** The owner has moved on from choices that nothing waits for. */
  dropButtons(): void {
    this.#set(this.#queue.filter(({ approval, offer }) => approval ?? offer));
  }

  /** Makes the approval the last word again. */
  repeat(): void {
    if (!this.#talkedOver) return;
    this.#talkedOver = false;
    this.current?.show?.();
  }

  talkOver(turn: string | undefined): void {
    if (turn !== this.current?.approval?.turn) this.#talkedOver = true;
  }

  /** Returns whether the key was meant for the question. */
  press(data: string): boolean {
    const question = this.current;
    if (!question) return false;
    const { choices } = question;
    const key = parseKey(data) ?? '';
    const step = { left: -1, up: -1, right: 1, down: 1, tab: 1 }[key];
    if (step) {
      this.#selected = Math.min(Math.max(this.#selected + step, 0), choices.length - 1);
      return true;
    }
    const choice = choices[matchesKey(data, 'enter') ? this.#selected : Number(key) - 1];
    if (!choice || this.#answered === question) return !!choice;
    this.#answered = question;
    void Promise.resolve(choice.pick()).then(() => {
      if (this.#answered === question) this.#answered = undefined;
    });
    if (!question.approval) this.#set(this.#queue.slice(1));
    return true;
  }

  render(width: number): readonly string[] {
    if (!this.current) return [];
    const { choices, approval } = this.current;
    const lines = choices.map(({ label }, index) => {
      const text = replaceControls(oneLine(label, 60));
      return index === this.#selected
        ? accent(`› ${index + 1} ${bold(text)}`)
        : `  ${notable(`${index + 1}`)} ${text}`;
    });
    if (approval && this.#talkedOver)
      lines.unshift(notable(`  Still open, above: ${replaceControls(approval.title)}`));
    return ['', ...lines.flatMap((line) => wrapTextWithAnsi(line, width))];
  }

  invalidate(): void {}

  #set(queue: QueuedQuestion[]): void {
    const before = this.current;
    this.#queue = queue;
    if (this.current === before) return;
    this.#selected = -1;
    this.#talkedOver = false;
    this.current?.show?.();
  }
}
