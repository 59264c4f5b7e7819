import type { Compaction, ModelRequest, StoredMessage, ToolSpec } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { promptTokens, tokensOf, totalTokens } from '@claw/core/lib/conversation';
import { repair } from '@claw/core/lib/engine';
import { lightChain, workingWindow } from './choices.ts';
import { withIndirectCalls } from './indirect-calls.ts';
import { type TurnScope, WINDOW_SHARE } from './scope.ts';
import { dropOldToolOutputs } from './old-outputs.ts';

// Shares of the tokens that the system prompt and the tools leave for messages.
const COMPACT_AT_SHARE = 0.9;
/** Little, so that the next prefix stays cached for many turns. */
const KEPT_SHARE = 0.3;
/** A turn that is longer than this by itself is cut in the middle. */
const LONG_TURN_SHARE = 0.6;

/** Makes each request fit the model's window, by beginning a new context when the old one is full. */
export class ContextBudget {
  readonly #scope: TurnScope;
  #tokens: number;
  #summaryFailed = false;

  constructor(scope: TurnScope) {
    this.#scope = scope;
    this.#tokens = scope.model.window * WINDOW_SHARE;
  }

  async request(): Promise<Pick<ModelRequest, 'system' | 'messages' | 'tools'>> {
    const { transcript } = this.#scope;
    const tools = this.#scope.toolbox().listed;
    const budget = this.#budget(tools);
    const used = totalTokens(transcript.messages);
    if (used > budget * (this.#summaryFailed ? 1 : COMPACT_AT_SHARE))
      await this.#compactToFit(budget, used > budget);

    const messages = repair(dropOldToolOutputs(transcript.messages, this.#budget(tools)));
    return { system: transcript.context!.system, messages: withIndirectCalls(messages, tools), tools };
  }

  /** For when the provider finds a request too long after all. */
  shrink(request: Pick<ModelRequest, 'system' | 'messages' | 'tools'>): void {
    this.#tokens = 0.7 * Math.min(this.#tokens, promptTokens(request) + totalTokens(request.messages));
  }

  /** `/compact`. Returns what to tell the user. */
  async compactNow(): Promise<string> {
    const { transcript, ctx } = this.#scope;
    const compaction = await ctx.find('compaction');
    if (!compaction) throw new Error('The compaction plugin is off. /new starts afresh with no summary.');
    const first = transcript.stored.findLastIndex(isUser);
    if (first < 1) return 'There is nothing to compact yet.';

    const before = totalTokens(transcript.messages);
    const { summary, problem } = await this.#compact(compaction, first);
    if (problem) {
      const why = this.#scope.turn.conversation.audience === 'private' ? ` ${problem}` : '';
      throw new Error(`The summary failed, so nothing was changed.${why}`);
    }
    transcript.begin(await this.#scope.sections(), first, summary);
    return `Compacted from about ${before} tokens to ${totalTokens(transcript.messages)}.`;
  }

  /** Unless the context is `full`, a failed summary changes nothing. */
  async #compactToFit(budget: number, full: boolean): Promise<void> {
    const scope = this.#scope;
    const { transcript, ctx } = scope;
    const compaction = await ctx.find('compaction').catch((error: unknown) => ctx.log.warn(messageOf(error)));
    const first = firstToKeep(transcript.stored, budget, !!compaction);
    if (first === 0 || !(compaction || full)) return;

    const result = compaction ? await this.#compact(compaction, first) : undefined;
    this.#summaryFailed = !!result?.problem;
    if (result?.problem) scope.notify(`I could not summarise the earlier messages yet. ${result.problem}`);
    if (result?.problem && !full) return;

    if (!result) scope.notify('The oldest messages no longer fit the model, so I have set them aside.');
    transcript.begin(await scope.sections(), first, result?.summary);
  }

  async #compact(compaction: Compaction, first: number): ReturnType<Compaction['compact']> {
    const { ctx, turn, model, transcript } = this.#scope;
    const chain = lightChain(ctx, turn.conversation.agent, model.chain);
    const window = Math.min(
      this.#tokens / WINDOW_SHARE,
      await workingWindow(ctx, turn.conversation, chain[0]!),
    );
    const { after, summary: earlier } = transcript.context!;
    const line = { type: 'tool', id: `compact-${after}`, line: '🗜️ summarising earlier messages' } as const;
    turn.show({ ...line, state: 'running' });
    const result = await compaction.compact({
      actor: this.#scope.actor(),
      chain,
      window: Math.floor(window),
      after,
      through: transcript.stored[first - 1]!.id,
      earlier,
    });
    turn.show({ ...line, state: result.problem ? 'failed' : 'done' });
    return result;
  }

  #budget(tools: ToolSpec[]): number {
    return this.#tokens - promptTokens({ system: this.#scope.transcript.context!.system, tools });
  }
}

/** The index at which the next context starts: a user's message, or a model's within one long turn. */
function firstToKeep(stored: readonly StoredMessage[], budget: number, mayCutTurn: boolean): number {
  const fromHere = stored.map(({ message }) => tokensOf(message));
  for (let index = fromHere.length - 2; index >= 0; index--) fromHere[index]! += fromHere[index + 1]!;

  /** The oldest of these messages that leaves little enough, or else the newest. */
  const earliest = (role: string): number => {
    const starts = stored.flatMap(({ message }, index) => (message.role === role ? index : []));
    return starts.find((index) => fromHere[index]! <= budget * KEPT_SHARE) ?? starts.at(-1) ?? 0;
  };
  // What the user said several messages in a row stays together, since none of it is answered yet.
  let turnStart = earliest('user');
  while (
    turnStart > 0 &&
    isUser(stored[turnStart - 1]!) &&
    fromHere[turnStart - 1]! <= budget * LONG_TURN_SHARE
  )
    turnStart--;
  const tooLong = fromHere[turnStart]! > budget * LONG_TURN_SHARE;
  return mayCutTurn && tooLong ? Math.max(turnStart, earliest('assistant')) : turnStart;
}

function isUser({ message }: StoredMessage): boolean {
  return message.role === 'user';
}
