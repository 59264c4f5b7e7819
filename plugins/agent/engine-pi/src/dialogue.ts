import type { AssistantMessage, Attachment, Meter, ModelRequest } from '@claw/core';
import { isModelError, unlessAborted } from '@claw/core/lib';
import { cap } from '@claw/core/lib/engine';
import type { Message, ToolResultMessage } from '@earendil-works/pi-ai';
import type { Bridge } from './bridge.ts';
import type { Display } from './display.ts';
import type { PiTranscript } from './transcript.ts';
import { answerFromPi, resultFromPi } from './messages.ts';
import type { PiProcess } from './process.ts';
import { toUserMessage, buildPrompt } from './prompt.ts';
import type { Dialog, PiEvent, RpcReply, PiAnswer } from './protocol.ts';
import { MAX_TEXT_CHARS, type TurnScope } from './scope.ts';
import type { PiSession } from './session.ts';

/** The title of the dialog with which the extension waits between two steps. */
const STEP = 'claw:step';
const START_MS = 60_000;

/** `unstarted` and `died`: pi ended before it was given the prompt, or after. */
type Ending = 'answered' | 'paused' | 'unstarted' | 'died';

export interface DialogueParts {
  scope: TurnScope;
  session: PiSession;
  transcript: PiTranscript;
  display: Display;
  bridge: Bridge;
  pi: PiProcess;
}

/** Speaks the RPC protocol with a running pi, until it has settled. */
export class Dialogue {
  readonly #parts: DialogueParts;
  #meters: Meter[] = [];
  #prompted = false;
  /** A message with no calls. It is the answer unless pi goes on. */
  #answer?: AssistantMessage;
  #failure?: unknown;

  constructor(parts: DialogueParts) {
    this.#parts = parts;
  }

  async run(): Promise<Ending> {
    const { ctx } = this.#parts.scope;
    this.#meters = await Promise.all(ctx.list('meters').map(({ name }) => ctx.load('meters', name)));
    try {
      await this.#passMeters();
      return await this.#follow();
    } catch (error) {
      if (isModelError(error) && error.kind === 'postponed') return 'paused';
      throw error;
    }
  }

  async #follow(): Promise<Ending> {
    const { pi, display, scope } = this.#parts;
    const { ctx, signal } = scope;
    const silence = setTimeout(() => this.#prompted || pi.running.kill(), START_MS);
    try {
      pi.send({ type: 'get_state' });
      for await (const event of pi.events) {
        signal.throwIfAborted();
        ctx.signal.throwIfAborted();
        display.follow(event);
        const ending = await this.#handle(event);
        if (ending) return ending;
      }
      return this.#prompted ? 'died' : 'unstarted';
    } finally {
      clearTimeout(silence);
    }
  }

  async #handle(event: PiEvent): Promise<Ending | void> {
    if (event.type === 'response') return this.#onReply(event);
    if (event.type === 'message_end') return this.#onMessage(event.message);
    if (event.type === 'agent_settled') return this.#settle();
    if (event.type === 'extension_ui_request')
      return event.title === STEP ? this.#step(event) : this.#onDialog(event);
  }

  async #onReply({ id, command, success, error, data }: RpcReply): Promise<Ending | void> {
    if (!success) throw new Error(`pi refused the ${command}: ${error}`);
    if (command === 'get_state') return this.#prompt(!data?.messageCount);
    if (command === 'steer') return this.#resume(id!);
    if (command !== 'prompt') return;
    if (!data?.disposition) throw new Error('This pi is too old. claw needs version 1.11 or later.');
    // An extension took the prompt, and no run follows.
    if (data.disposition === 'handled') return this.#settle();
  }

  #prompt(fresh: boolean): void {
    const { pi, transcript, scope } = this.#parts;
    const { ctx, turn, config } = scope;
    const intro = (fresh || !config.sendSystemOnce) && config.sessionIntro;
    const carried = fresh && ctx.use('history').context(turn.conversation.id)?.summary?.note;
    pi.send({ type: 'prompt', ...buildPrompt(transcript.unseen(fresh), [intro, carried]) });
    this.#prompted = true;
  }

  async #onMessage(message: Message): Promise<void> {
    const { transcript, display } = this.#parts;
    if (!['user', 'assistant', 'toolResult'].includes(message.role)) return;
    if (this.#answer) {
      transcript.record(this.#answer);
      display.discard();
      this.#answer = undefined;
    }
    if (message.role === 'assistant') await this.#onAnswer(message);
    else if (message.role === 'toolResult') this.#onResult(message);
    else transcript.record();
  }

  async #onAnswer(message: PiAnswer): Promise<void> {
    const { transcript, display, bridge } = this.#parts;
    const answer = answerFromPi(message, this.#redact);
    this.#failure = answer
      ? undefined
      : (bridge.failure ?? new Error(`pi's model failed: ${message.errorMessage}`));
    // The bridge's calls are counted as they are made. These went to a provider of pi's own.
    if (answer && !message.claw) for (const meter of this.#meters) await meter.after(this.#request(), answer);
    if (answer?.calls.length === 0) return void (this.#answer = answer);
    if (answer) transcript.record(answer);
    display.discard();
  }

  #onResult(message: ToolResultMessage): void {
    const { transcript, scope } = this.#parts;
    const save = (name: string, content: Uint8Array | string): Attachment =>
      scope.ctx.use('history').saveFile(scope.turn.conversation, name, content);
    const result = resultFromPi(message, {
      redact: this.#redact,
      saveImage: (bytes, mime) => save(mime.replace('/', '.'), bytes),
    });
    const text = cap(result.text, MAX_TEXT_CHARS, (whole) => save('full.txt', whole));
    transcript.record({ ...result, text, untrusted: true });
  }

  /** All results are in, and pi waits to call the model again. */
  async #step({ id }: Dialog): Promise<Ending | void> {
    const { transcript, pi, scope } = this.#parts;
    const { ctx, turn } = scope;
    if (turn.shouldPause()) return 'paused';
    await this.#passMeters();
    // A running pi cannot have its rights narrowed, so an input that would narrow them waits for its own turn.
    const narrows = ctx
      .use('inbox')
      .unfinished(turn.conversation.id)
      .some(
        ({ status, input }) =>
          status === 'pending' && input.mode === 'steer' && (input.limits || input.origin === 'external'),
      );
    const steering = ctx.use('store').transaction(() => {
      const messages = (narrows ? [] : turn.takeSteering()).map((input) => toUserMessage(scope, input));
      for (const message of messages) transcript.append(message);
      return messages;
    });
    if (steering.length === 0) this.#resume(id);
    else pi.send({ type: 'steer', id, ...buildPrompt(steering) });
  }

  #resume(step: string): void {
    this.#parts.pi.send({ type: 'extension_ui_response', id: step, confirmed: true });
  }

  /** The owner answers an extension's yes-or-no question. Any other dialog is cancelled, so that it cannot hang. */
  async #onDialog({ id, method, title = '', message = '' }: Dialog): Promise<void> {
    const { pi, scope } = this.#parts;
    if (['select', 'input', 'editor'].includes(method))
      pi.send({ type: 'extension_ui_response', id, cancelled: true });
    if (method !== 'confirm') return;
    const question = {
      action: 'say yes to this question from pi',
      detail: this.#redact(`${title}\n${message}`),
    };
    const confirmed = await scope.ctx
      .use('policy')
      .approve(pi.actor, question)
      .then(
        () => true,
        () => false,
      );
    pi.send({ type: 'extension_ui_response', id, confirmed });
  }

  async #settle(): Promise<Ending> {
    if (this.#failure) throw this.#failure;
    await this.#parts.scope.turn.conclude();
    this.#parts.transcript.finish({ status: 'answered', text: this.#answer?.text ?? '' }, this.#answer);
    return 'answered';
  }

  /** Waits or throws when a cap is used up, whichever provider pi uses. */
  async #passMeters(): Promise<void> {
    const request = this.#request();
    for (const meter of this.#meters) {
      for (let hold = meter.before(request); hold?.until; hold = meter.before(request))
        await unlessAborted(request.signal, hold.until);
    }
  }

  #request(): ModelRequest {
    const { turn, signal } = this.#parts.scope;
    return { system: '', messages: [], tools: [], turn, signal };
  }

  readonly #redact = (text: string): string => this.#parts.scope.ctx.use('host').redact(text);
}
