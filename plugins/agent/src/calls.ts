import type { Rights, ToolCall, ToolMessage, ToolResult } from '@claw/core';
import { escapeNoteTags, isShowable, messageOf, OUTCOME_UNKNOWN, unlessAborted } from '@claw/core/lib';
import type { Setting } from './setting.ts';
import type { Toolbox } from './toolbox.ts';

/** Runs a turn's tool calls, and turns whatever happens into a result. */
export class Calls {
  readonly #setting: Setting;
  /** What commits together with the result of a call, by the call's id. */
  readonly #effects = new Map<string, (() => void)[]>();

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  async run(call: ToolCall): Promise<ToolMessage> {
    const setting = this.#setting;
    const rights = setting.rights();
    const toolbox = setting.toolbox(rights);
    const shown = { type: 'tool', id: call.id, line: toolbox.line(call, setting.config.toolEmoji) } as const;
    setting.turn.show({ ...shown, state: 'running' });
    const { text, images, failed, untrusted, keep, offers = [] } = await this.#attempt(call, toolbox, rights);
    setting.turn.show({ ...shown, state: failed ? 'failed' : 'done' });

    setting.offer([call.name, ...offers]);
    const masked = setting.ctx.use('host').redact(text);
    return {
      role: 'tool',
      callId: call.id,
      text:
        setting.cap(untrusted ? escapeNoteTags(masked) : masked, setting.outputLimit, untrusted) ||
        '(no output)',
      images: images?.filter(isShowable),
      failed,
      untrusted,
      keep,
    };
  }

  /** Call it in the transaction that stores the result. */
  commit({ callId }: ToolMessage): void {
    for (const effect of this.#effects.get(callId) ?? []) effect();
    this.#effects.delete(callId);
  }

  async #attempt(call: ToolCall, toolbox: Toolbox, rights: Rights): Promise<ToolResult> {
    const { signal } = this.#setting;
    if (signal.aborted) return { text: 'The turn was stopped, so this call did not run.', failed: true };
    const effects: (() => void)[] = [];
    try {
      const onStored = (effect: () => void): void => void effects.push(effect);
      const running = toolbox.run(call, { ...this.#setting.call(call.name, rights), onStored });
      const result = await unlessAborted(signal, running);
      this.#effects.set(call.id, effects);
      return result;
    } catch (error) {
      return { text: signal.aborted ? OUTCOME_UNKNOWN : messageOf(error), failed: true };
    }
  }
}
