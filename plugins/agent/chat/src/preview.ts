import type { Activity } from '@claw/core';

const TICK_MS = 400;
/** Platforms show "typing" for about five seconds, and a draft for longer. */
const TYPING_MS = 4000;
const DRAFT_REFRESH_MS = 20_000;
const MAX_TOOL_LINES = 5;

export interface PreviewTarget {
  typing(): void;
  /** Returns false when the chat has no room for a draft now. */
  draft(text: string): boolean;
}

/**
 * Shows one turn's progress in one chat, as "typing" and as a draft with its tool lines and text. None of it
 * lasts, so narration between tool calls never stays in the chat. A quick turn shows nothing.
 */
export class Preview {
  readonly #target: PreviewTarget;
  readonly #timer: NodeJS.Timeout;
  readonly #tools = new Map<string, string>();
  #text = '';
  #shown = { text: '', at: 0 };
  #typedAt = 0;

  constructor(target: PreviewTarget) {
    this.#target = target;
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  update(activity: Activity): void {
    if (activity.type === 'text') this.#text += activity.delta;
    if (activity.type === 'discard') this.#text = '';
    if (activity.type === 'tool')
      this.#tools.set(activity.id, activity.line.replaceAll(/[\\`*_~<[\]#|]/g, '\\$&'));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    const now = Date.now();
    if (Math.abs(now - this.#typedAt) >= TYPING_MS) {
      this.#typedAt = now;
      this.#target.typing();
    }
    const text = this.#text.trim() || [...this.#tools.values()].slice(-MAX_TOOL_LINES).join('\n');
    const due = text !== this.#shown.text || Math.abs(now - this.#shown.at) >= DRAFT_REFRESH_MS;
    if (text && due && this.#target.draft(text)) this.#shown = { text, at: now };
  }
}
