import type { ToolCall } from '@claw/core';
import { jsonObject } from '@claw/core/lib/provider';

export interface CallDelta {
  index?: number | null;
  id?: string | null;
  type?: string;
  function?: { name?: string | null; arguments?: string | object | null };
}

interface Draft extends ToolCall {
  index: CallDelta['index'];
  /** The server's own fields, such as Gemini's signature. */
  extra: object;
}

/** Puts tool calls together from their pieces, however the server numbers them. */
export class Calls {
  readonly #drafts: Draft[] = [];

  get empty(): boolean {
    return this.#drafts.length === 0;
  }

  add(delta: CallDelta): void {
    const { index, id, type: _, function: piece, ...extra } = delta;
    let draft = this.#continued(delta);
    if (!draft) this.#drafts.push((draft = { index, id: '', name: '', arguments: '', extra: {} }));
    draft.id ||= id ?? '';
    draft.name ||= piece?.name ?? '';
    const args = piece?.arguments ?? '';
    draft.arguments += typeof args === 'string' ? args : JSON.stringify(args);
    Object.assign(
      draft.extra,
      Object.fromEntries(Object.entries(extra).filter(([, value]) => value !== null)),
    );
  }

  /** `extras` has an entry for each call, unless all would be empty. */
  end(): { calls: ToolCall[]; extras?: object[] } {
    const drafts = this.#drafts.filter((draft) => draft.name || draft.arguments);
    const ids = new Set<string>(['']);
    const calls = drafts.map(({ id, name, arguments: args }) => {
      if (ids.has(id)) id = `call_${crypto.randomUUID().slice(-12)}`;
      ids.add(id);
      return { id, name, arguments: args.trim() || '{}' };
    });
    const extras = drafts.map(({ extra }) => extra);
    return { calls, extras: extras.some((extra) => Object.keys(extra).length > 0) ? extras : undefined };
  }

  /** The call that a piece belongs to. Ollama and Gemini give all calls one index, or none, and at times no id. */
  #continued({ index, id, function: piece }: CallDelta): Draft | undefined {
    const alike = this.#drafts.filter((draft) => typeof index !== 'number' || draft.index === index);
    const draft = (id && alike.findLast((each) => each.id === id)) || alike.at(-1);
    if (!draft?.name || !piece?.name) return draft;
    // The piece names a tool, which begins a call unless the server repeats the name with every piece.
    const another = (id && id !== draft.id) || piece.name !== draft.name;
    const whole = piece.arguments && draft.arguments.trimEnd().endsWith('}') && jsonObject(draft.arguments);
    return another || whole ? undefined : draft;
  }
}
