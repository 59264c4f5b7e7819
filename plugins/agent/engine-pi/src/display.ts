import type { Activity } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import type { PiEvent } from './protocol.ts';
import type { TurnScope } from './scope.ts';

const EMOJI: Record<string, string> = { bash: '💻', read: '📄', write: '✍️', edit: '📝', attach: '📎' };
const COMPACTION = 'compaction';

/** Shows pi's text and tool lines live, with secrets masked. */
export class Display {
  readonly #scope: TurnScope;
  readonly #running = new Map<string, string>();
  /** What may be the start of a secret. */
  #held = '';

  constructor(scope: TurnScope) {
    this.#scope = scope;
  }

  follow(event: PiEvent): void {
    switch (event.type) {
      case 'message_update':
        if (event.assistantMessageEvent.type === 'text_delta')
          this.#write(event.assistantMessageEvent.delta!);
        return;
      case 'message_end':
        return this.#release(this.#redact(this.#held), '');
      case 'tool_execution_start':
        return this.#begin(event.toolCallId, this.line(event.toolName, event.args));
      case 'tool_execution_end':
        return this.#end(event.toolCallId, event.isError);
      case 'compaction_start':
        return this.#begin(COMPACTION, '🗜️ summarising earlier messages');
      case 'compaction_end':
        return this.#end(COMPACTION, !!event.errorMessage);
      default:
    }
  }

  /** The text so far is not the reply. */
  discard(): void {
    this.#held = '';
    this.#show({ type: 'discard' });
  }

  /** Such as "📄 read notes.md". */
  line(tool: string, args: Record<string, unknown> = {}): string {
    const subject = [args.command, args.path, ...Object.values(args)].find(
      (value) => typeof value === 'string',
    );
    const emoji = { ...EMOJI, ...this.#scope.config.toolEmoji }[tool] ?? '🛠️';
    return oneLine(this.#redact(`${emoji} ${tool} ${subject ?? ''}`), 120);
  }

  /** Whatever is still shown as running was cut off. */
  close(): void {
    for (const id of this.#running.keys()) this.#end(id, true);
  }

  #write(delta: string): void {
    const { shown, held } = this.#scope.ctx.use('host').redactSoFar(this.#held + delta);
    this.#release(shown, held);
  }

  #release(delta: string, held: string): void {
    if (delta) this.#show({ type: 'text', delta });
    this.#held = held;
  }

  #begin(id: string, line: string): void {
    this.#running.set(id, line);
    this.#show({ type: 'tool', id, line, state: 'running' });
  }

  #end(id: string, failed: boolean): void {
    const line = this.#running.get(id);
    this.#running.delete(id);
    if (line) this.#show({ type: 'tool', id, line, state: failed ? 'failed' : 'done' });
  }

  #show(activity: Activity): void {
    this.#scope.turn.show(activity);
  }

  #redact(text: string): string {
    return this.#scope.ctx.use('host').redact(text);
  }
}
