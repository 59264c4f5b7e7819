import type { AssistantMessage, Host, ModelProgress, ModelRequest } from '@claw/core';
import { modelError, plural, unlessAborted } from '@claw/core/lib';

export interface SilenceTimerOptions {
  host: Host;
  noticeMs: number;
  idleMs: number;
}

/** Watches all the attempts at one request, so that the user is never left waiting without a word, and masks the answer. */
export class SilenceTimer {
  /** What the user is told if the silence goes on. */
  status = '';
  readonly #request: ModelRequest;
  readonly #progress: ModelProgress;
  readonly #host: Host;
  readonly #idleMs: number;
  readonly #notice: NodeJS.Timeout;
  #streamed = false;

  constructor(
    request: ModelRequest,
    progress: ModelProgress,
    { host, noticeMs, idleMs }: SilenceTimerOptions,
  ) {
    this.#request = request;
    this.#progress = progress;
    this.#host = host;
    this.#idleMs = idleMs;
    this.#notice = setTimeout(() => {
      this.stop();
      progress.onNotice?.(this.status);
    }, noticeMs);
  }

  /** Makes one attempt, and gives it up when the model has been silent for too long. */
  async attempt(
    model: string,
    send: (request: ModelRequest) => Promise<AssistantMessage>,
  ): Promise<AssistantMessage> {
    if (this.#streamed) this.#progress.onDiscard?.();
    this.#streamed = false;

    const limit = plural(this.#idleMs / 1000, 'second');
    this.status = `${model} is slow to answer. I will wait until it has been silent for ${limit}.`;
    const silence = new AbortController();
    // It is `refused`, since a second wait as long as the first would help nobody.
    const giveUp = (): void => silence.abort(modelError('refused', `It was silent for ${limit}.`));
    const idle = setTimeout(giveUp, this.#idleMs);
    const signal = AbortSignal.any([this.#request.signal, silence.signal]);

    const onAlive = (): void => {
      idle.refresh();
      this.#notice.refresh();
    };
    // Reasoning may show no sign for minutes, which is no news. It must still end within the limit.
    const onThinking = (): void => this.stop();
    let held = '';
    const onText = (delta: string): void => {
      if (signal.aborted) return;
      onAlive();
      this.#streamed = true;
      const masked = this.#host.redactSoFar(held + delta);
      held = masked.held;
      if (masked.shown) this.#request.onText?.(masked.shown);
    };
    try {
      const answer = await unlessAborted(
        signal,
        send({ ...this.#request, signal, onAlive, onThinking, onText }),
      );
      if (held) this.#request.onText?.(this.#host.redact(held));
      return { ...answer, text: this.#host.redact(answer.text) };
    } finally {
      clearTimeout(idle);
    }
  }

  stop(): void {
    clearTimeout(this.#notice);
  }
}
