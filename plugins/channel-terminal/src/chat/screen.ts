import type { Piece } from '@claw/core';
import { briefly } from '@claw/core/lib';
import {
  type AutocompleteProvider,
  Container,
  Editor,
  isKeyRelease,
  matchesKey,
  ProcessTerminal,
  TuiMainScreen,
} from '@earendil-works/pi-tui';
import type { TerminalEvent } from '../protocol.ts';
import type { Session } from '../session.ts';
import { inert } from '../text.ts';
import { fitted } from './blocks.ts';
import { type Question, Questions } from './questions.ts';
import { Status } from './status.ts';
import { editorTheme } from './theme.ts';
import { Transcript } from './transcript.ts';

const STOP_WAIT_MS = 5000;

/** The chat on the screen: it turns keys into messages, and events into what is shown. */
export class Screen {
  readonly transcript = new Transcript();
  readonly #session: Session;
  readonly #tui = new TuiMainScreen(new ProcessTerminal());
  readonly #editor = new Editor(this.#tui, editorTheme, { paddingX: 2 });
  readonly #status = new Status(this.#tui);
  readonly #questions = new Questions();
  readonly #footer = new Container();
  readonly #quit = Promise.withResolvers<void>();
  /** Messages typed while busy. Each joins the transcript when a turn takes it. */
  readonly #queued = new Map<string, string>();
  readonly #replies = new Set<Promise<Piece>>();
  /** Progress is faster than the outbox, so the next turn's can overtake the last one's reply. */
  readonly #early: TerminalEvent[] = [];
  #stopping = false;
  #quitArmed = false;

  constructor(session: Session, completion: AutocompleteProvider, typed: string[]) {
    this.#session = session;
    this.#editor.setAutocompleteProvider(completion);
    for (const text of typed) this.#editor.addToHistory(inert(text));
    this.#editor.onSubmit = (text) => this.#submit(text);

    const page = new Container();
    for (const child of [this.#questions, this.#status, this.#editor]) this.#footer.addChild(child);
    for (const child of [this.transcript, this.#footer]) page.addChild(child);
    this.#tui.addChild(fitted(page));
    this.#tui.setFocus(this.#editor);
    this.#tui.addInputListener((data) => {
      const consume = !isKeyRelease(data) && this.#press(data);
      this.refresh();
      return { consume };
    });
  }

  ask(question: Question): void {
    this.#questions.add(question);
  }

  /** Runs until the user quits. */
  async run(): Promise<void> {
    for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, () => this.#quit.resolve());
    this.#tui.start();
    this.#session.attach((event) => this.#hear(event), { stays: true });
    this.refresh();
    try {
      await Promise.race([this.#quit.promise, this.#session.failed]);
      await this.#leave();
    } finally {
      this.#status.set({ queued: [] });
      this.#footer.clear();
      this.#tui.renderNow();
      // Keeps the release of the last key from reaching the shell.
      await this.#tui.terminal.drainInput();
      this.#tui.stop();
    }
  }

  refresh(): void {
    const queued = [...this.#queued.values()];
    if (this.#quitArmed) this.#status.set({ queued, hint: 'Press Ctrl-C again to quit' });
    else if (this.#questions.current) this.#status.set({ queued, hint: this.#howToAnswer() });
    else if (this.#isBusy())
      this.#status.set({ queued, busy: this.#stopping ? 'Stopping' : 'Working · Esc stops' });
    else this.#status.set({ queued });
    this.#tui.requestRender();
  }

  #howToAnswer(): string {
    return this.#editor.getText() === ''
      ? 'Press a number, or ↑↓ and Enter'
      : 'Send or clear your message to answer';
  }

  #isBusy(): boolean {
    return this.#session.waiting.length > 0;
  }

  /** Returns whether the key is used up. The rest go to the editor. */
  #press(data: string): boolean {
    const empty = this.#editor.getText() === '';
    const armed = this.#quitArmed;
    this.#quitArmed = false;

    if (matchesKey(data, 'ctrl+c')) {
      if (!empty) this.#editor.setText('');
      else if (armed) this.#quit.resolve();
      else if (this.#isBusy() && !this.#stopping) this.#stop();
      else this.#quitArmed = true;
    } else if (matchesKey(data, 'ctrl+d') && empty) this.#quit.resolve();
    else if (matchesKey(data, 'escape') && !this.#editor.isShowingAutocomplete()) this.#stop();
    else return empty && this.#questions.press(data);
    return true;
  }

  #submit(text: string): void {
    if (text === '') return;
    if (/^\/(quit|exit)$/i.test(text)) return this.#quit.resolve();
    this.#editor.addToHistory(text);
    if (this.#isBusy()) this.#queued.set(this.#say(text), text);
    else {
      this.transcript.said(text);
      this.#say(text);
    }
    this.refresh();
  }

  #say(text: string): string {
    const { id, reply } = this.#session.say({ text });
    this.#replies.add(reply);
    void reply.then(() => this.#replies.delete(reply));
    return id;
  }

  /** While another chat's turn is ahead in the queue, it only withdraws what this terminal has sent. */
  #stop(): void {
    if (!this.#isBusy() || this.#stopping) return;
    this.#stopping = true;
    if (this.transcript.isLive) this.#say('/stop');
    else this.#session.cancel();
  }

  #hear(event: TerminalEvent): void {
    if (event.type === 'attached') return;
    if (event.type === 'activity' && this.transcript.awaitsReply) return void this.#early.push(event);
    for (const id of event.messages) {
      if (this.#queued.has(id)) this.transcript.said(this.#queued.get(id)!);
      this.#queued.delete(id);
    }
    if (event.type === 'piece') this.#receive(event.piece, event.missed);
    else {
      this.transcript.progress(event.turn, event.activity);
      if (['started', 'ended'].includes(event.activity.type)) this.#questions.withdraw(event.turn);
    }
    for (const early of this.#early.splice(0)) this.#hear(early);
    this.refresh();
  }

  #receive(piece: Piece, missed: boolean): void {
    const show = (): void => this.transcript.piece(piece, missed);
    if (piece.ending) this.#stopping = false;
    if (piece.ending && piece.turn) this.#questions.withdraw(piece.turn);
    if (!piece.buttons?.length) return show();
    const choices = piece.buttons.map(({ label, reply }) => ({ label, pick: () => void this.#say(reply) }));
    this.ask({ turn: piece.turn, show, choices });
  }

  /** With a gateway the work goes on. Without one it would only hang half done, so it is stopped. */
  async #leave(): Promise<void> {
    const busy = this.#isBusy();
    const goesOn = this.#session.withGateway;
    if (goesOn) this.#questions.refuseAll();
    else if (busy) {
      this.#session.cancel();
      await briefly(STOP_WAIT_MS, () => Promise.all(this.#replies));
    }
    await this.#session.close();
    if (!busy) return;
    this.transcript.note(
      goesOn
        ? 'The gateway goes on with this. The reply will be in your chat app, or here next time.'
        : 'No gateway is running, so quitting stopped the turn. /retry goes on with it next time.',
    );
  }
}
