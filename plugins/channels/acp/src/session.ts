import type {
  AgentContext,
  PermissionOptionKind,
  PromptResponse,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallContent,
  ToolKind,
} from '@agentclientprotocol/sdk';
import type { Activity, Answer, CallOptions, CliRun, OpenQuestion, Settlement } from '@claw/core';
import { messageOf, oneLine } from '@claw/core/lib';
import { textWithAttachments } from '@claw/core/lib/requests';
import {
  type PromptParams,
  type PromptContent,
  type PromptEvent,
  type PromptResult,
  type SessionOptions,
} from './protocol.ts';

const KINDS = new Map<string | undefined, ToolKind>([
  ['read', 'read'],
  ['write', 'edit'],
  ['edit', 'edit'],
  ['shell', 'execute'],
  ['process', 'execute'],
  ['web_fetch', 'fetch'],
  ['web_search', 'search'],
]);

const OPTIONS: Record<Answer, PermissionOptionKind> = {
  yes: 'allow_once',
  always: 'allow_always',
  no: 'reject_once',
};

type Run = Pick<CliRun, 'call' | 'warn'>;

/** A prompt that has no answer yet. */
interface PendingPrompt {
  chat: string;
  cancelled: boolean;
  /** What the editor has been shown of the model's current message. */
  streamed: string;
  /** The ids of the running tool calls: the model's own, which may repeat, to the editor's. */
  calls: Map<string, string>;
}

/** One session of an editor, which is a private conversation of its own. */
export class EditorSession {
  readonly #run: Run;
  readonly #client: AgentContext;
  readonly #sessionOptions: SessionOptions;
  readonly #pending = new Map<PendingPrompt, Promise<unknown>>();
  /** The questions that the editor is showing, by their code. */
  readonly #questions = new Map<string, { toolCallId: string; settled: AbortController }>();

  constructor(run: Run, client: AgentContext, sessionOptions: SessionOptions) {
    this.#run = run;
    this.#client = client;
    this.#sessionOptions = sessionOptions;
  }

  async prompt(content: PromptContent): Promise<PromptResponse> {
    const pending: PendingPrompt = {
      chat: crypto.randomUUID(),
      cancelled: false,
      streamed: '',
      calls: new Map(),
    };
    const onEvent = (event: PromptEvent): void => this.#takeEvent(pending, event);
    const result = this.#say(pending.chat, content, { onEvent });
    this.#pending.set(pending, result);
    const { status, reply = '' } = await result.finally(() => this.#pending.delete(pending));

    if (status === 'stopped' || (pending.cancelled && status !== 'answered'))
      return { stopReason: 'cancelled' };
    if (status === 'failed') throw new Error(reply);
    const shown = pending.streamed.trim();
    this.write(reply.trim().startsWith(shown) ? reply.trim().slice(shown.length) : `\n\n${reply}`);
    return { stopReason: pending.cancelled ? 'cancelled' : 'end_turn' };
  }

  /** Resolves when every prompt has ended. The newest is stopped first, so that none starts. */
  async cancel(): Promise<void> {
    for (const pending of this.#pending.keys()) pending.cancelled = true;
    for (const pending of [...this.#pending.keys()].toReversed()) await this.#stop(pending);
    await Promise.allSettled(this.#pending.values());
  }

  write(text: string, kind: 'agent_message_chunk' | 'user_message_chunk' = 'agent_message_chunk'): void {
    if (text) this.update({ sessionUpdate: kind, content: { type: 'text', text } });
  }

  update(update: SessionUpdate): void {
    // It fails only once the editor has gone.
    this.#client
      .notify('session/update', { sessionId: this.#sessionOptions.conversation!, update })
      .catch(() => undefined);
  }

  #say(chat: string, content: PromptContent, options?: CallOptions): Promise<PromptResult> {
    return this.#run.call(
      'acp.prompt',
      { ...content, chat, local: this.#sessionOptions } satisfies PromptParams,
      options,
    );
  }

  async #stop({ chat }: PendingPrompt): Promise<void> {
    await this.#run.call('acp.cancel', { chat }).catch((error: unknown) => this.#run.warn(messageOf(error)));
  }

  #show(pending: PendingPrompt, activity: Activity): void {
    // A cancel can overtake its prompt.
    if (activity.type === 'started' && pending.cancelled) void this.#stop(pending);
    if (activity.type === 'tool') this.#showCall(pending, activity);
    if (activity.type === 'text') {
      pending.streamed += activity.delta;
      this.write(activity.delta);
    }
    // ACP cannot take text back, so what follows begins a paragraph.
    if (activity.type === 'discard' && pending.streamed) {
      pending.streamed = '';
      this.write('\n\n');
    }
  }

  #showCall({ calls }: PendingPrompt, { id, line, state }: Extract<Activity, { type: 'tool' }>): void {
    const toolCallId = calls.get(id) ?? crypto.randomUUID();
    if (state === 'running') {
      calls.set(id, toolCallId);
      const kind = KINDS.get(line.split(' ')[1]) ?? 'other';
      return this.update({
        sessionUpdate: 'tool_call',
        toolCallId,
        title: line,
        kind,
        status: 'in_progress',
      });
    }
    const status = state === 'done' ? 'completed' : 'failed';
    if (calls.delete(id)) this.update({ sessionUpdate: 'tool_call_update', toolCallId, status });
  }

  #takeEvent(pending: PendingPrompt, event: PromptEvent): void {
    if ('activity' in event) this.#show(pending, event.activity);
    else if ('piece' in event) this.write(`${textWithAttachments(event.piece)}\n\n`);
    else if ('settlement' in event) this.#settle(event.code, event.settlement);
    else this.#ask(pending, event.question).catch((error: unknown) => this.#run.warn(messageOf(error)));
  }

  /**
   * The question is a tool call of its own, of no kind: an editor that allows every read by itself must not
   * thereby answer for a read outside the workspace. Anything but a chosen option is a no.
   */
  async #ask(pending: PendingPrompt, question: OpenQuestion): Promise<void> {
    const { code, title, detail, choices } = question;
    // Each prompt that it holds up hears of it.
    if (this.#questions.has(code)) return;
    const asked = { toolCallId: crypto.randomUUID(), settled: new AbortController() };
    this.#questions.set(code, asked);
    const toolCall = {
      toolCallId: asked.toolCallId,
      title: oneLine(`${title} ${detail}`, 300),
      kind: 'other' as const,
      content: [textContent(textWithAttachments(question))],
    };
    this.update({ sessionUpdate: 'tool_call', ...toolCall, status: 'pending' });
    const options = choices.map(({ label, answer }) => ({
      optionId: answer,
      name: label,
      kind: OPTIONS[answer],
    }));
    const { outcome } = await this.#client
      .request<RequestPermissionResponse>(
        'session/request_permission',
        { sessionId: this.#sessionOptions.conversation!, toolCall, options },
        { cancellationSignal: asked.settled.signal },
      )
      .catch(() => ({ outcome: undefined }));
    if (pending.cancelled || asked.settled.signal.aborted) return;

    const selected = outcome?.outcome === 'selected' ? outcome.optionId : undefined;
    const chosen = choices.find(({ answer }) => answer === selected);
    const text = (chosen ?? choices.find(({ answer }) => answer === 'no')!).reply;
    const { status, reply = '' } = await this.#say(crypto.randomUUID(), { text, files: [] });
    if (status !== 'answered') this.#settle(code, { allowed: false, text: reply });
  }

  #settle(code: string, { allowed, text }: Settlement): void {
    const { toolCallId, settled } = this.#questions.get(code) ?? {};
    if (!toolCallId) return;
    this.#questions.delete(code);
    settled!.abort();
    const status = allowed ? 'completed' : 'failed';
    this.update({ sessionUpdate: 'tool_call_update', toolCallId, status, content: [textContent(text)] });
  }
}

function textContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text } };
}
