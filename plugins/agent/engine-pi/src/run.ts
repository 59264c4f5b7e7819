import type { Input } from '@claw/core';
import { Bridge } from './bridge.ts';
import { Dialogue } from './dialogue.ts';
import { Display } from './display.ts';
import { gatherNotes } from './hooks.ts';
import { PiTranscript } from './transcript.ts';
import { parseArguments } from './messages.ts';
import { PiProcess } from './process.ts';
import { toUserMessage, STOPPED, buildSystemPrompt } from './prompt.ts';
import type { TurnScope } from './scope.ts';
import { PiSession } from './session.ts';

/** For an agent with no model of claw's, whose pi brings its own. */
const UNKNOWN_WINDOW = 128_000;

/** One turn on pi, from storing its inputs to its ending. */
export class PiRun {
  readonly #scope: TurnScope;
  readonly #session: PiSession;
  readonly #transcript: PiTranscript;
  readonly #display: Display;

  constructor(scope: TurnScope) {
    this.#scope = scope;
    this.#session = new PiSession(scope.ctx, scope.turn.conversation.id);
    this.#transcript = new PiTranscript(scope, this.#session);
    this.#display = new Display(scope);
  }

  async run(): Promise<void> {
    const { ctx, turn } = this.#scope;
    const transcript = this.#transcript;
    // pi may have done more than it had time to report, so after a crash the user decides.
    if (transcript.hasBegun && this.#session.pausedTurn !== turn.id)
      return this.#interrupt('I was interrupted');
    if (turn.shouldPause()) return;

    const system = await buildSystemPrompt(this.#scope, await ctx.use('policy').rights(turn));
    if (transcript.hasBegun) this.#session.markPaused(null);
    else await this.#admit(turn.inputs.filter(({ text, attachments }) => text !== '' || attachments?.length));
    if (transcript.hasBegun || transcript.unanswered) return this.#converse(system);
    transcript.finish({ status: 'answered', text: 'There is nothing to go on with.' });
  }

  async #admit(inputs: Input[]): Promise<void> {
    const scope = this.#scope;
    const { ctx, turn } = scope;
    const rights = await ctx.use('policy').rights(turn);
    const notes = await Promise.all(inputs.map((input) => gatherNotes(scope, input, rights)));
    const left = this.#transcript.unanswered;
    if (left && ctx.use('inbox').receipt(left.turn)?.status === 'stopped') notes[0]?.unshift(STOPPED);
    ctx.use('store').transaction(() => {
      inputs.forEach((input, index) => this.#transcript.append(toUserMessage(scope, input, notes[index])));
    });
  }

  async #converse(system: string): Promise<void> {
    const scope = this.#scope;
    const session = this.#session;
    const transcript = this.#transcript;
    const display = this.#display;
    const { ctx, turn, signal } = scope;
    const [model] = ctx.use('modelChoices').of(turn.conversation).chain;
    const window = model ? await ctx.use('models').window(model) : UNKNOWN_WINDOW;
    const bridge = new Bridge(scope, session, { system, window });
    const pi = await PiProcess.start(scope, session, bridge.serve);
    try {
      const ending = await new Dialogue({ scope, session, transcript, display, bridge, pi }).run();
      if (ending === 'paused') return session.markPaused(turn.id);
      await pi.close();
      if (ending === 'answered') return;

      signal.throwIfAborted();
      ctx.signal.throwIfAborted();
      const why = pi.lastErrorOutput((text) => ctx.use('host').redact(text));
      if (ending === 'unstarted')
        throw new Error(
          `pi did not start: ${why || 'it gave no answer in RPC mode'}\n\`claw doctor\` checks its command.`,
        );
      ctx.log.warn(`pi ended in the middle of turn ${turn.id}. ${why}`);
      this.#interrupt('pi ended unexpectedly');
    } catch (error) {
      // What a stopping claw cut short is for the next process to report.
      if (!ctx.signal.aborted) transcript.closeCalls();
      throw error;
    } finally {
      pi.kill();
      display.close();
    }
  }

  #interrupt(what: string): void {
    const cutOff = this.#transcript.openCalls.map(
      (call) => `- ${this.#display.line(call.name, parseArguments(call.arguments))}`,
    );
    const text = [
      cutOff.length > 0 ? `${what}, and I cannot tell whether this took effect:` : `${what}.`,
      ...cutOff,
      '\nNothing has been run again. /retry goes on from there.',
    ];
    this.#transcript.finish({ status: 'interrupted', text: text.join('\n') });
  }
}
