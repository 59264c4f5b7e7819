import type {
  AssistantMessage,
  Input,
  ModelProgress,
  Note,
  Outcome,
  ToolCall,
  ToolMessage,
} from '@claw/core';
import { escapeNoteTags, isModelError, unlessAborted } from '@claw/core/lib';
import { tokensIn, totalUsage } from '@claw/core/lib/conversation';
import { messageFor } from '@claw/core/lib/engine';
import { ToolCalls } from './calls.ts';
import { thinkingLevel } from './choices.ts';
import { gatherNotes } from './extensions.ts';
import { toDirectCall } from './indirect-calls.ts';
import type { Steps } from './loop.ts';
import { describeChanges } from './prompt.ts';
import { ContextBudget } from './context-budget.ts';
import type { TurnScope } from './scope.ts';
import { cutOffResult, describeCutOffCalls, ApprovalWaits } from './approval-waits.ts';

const MAX_OVERFLOWS = 4;
const STOPPED = 'Your last turn was stopped. Go on with it only as far as this message asks.';

/** Binds the loop to one turn's history, model and tools. */
export class AgentTurn implements Steps {
  readonly #scope: TurnScope;
  readonly #budget: ContextBudget;
  readonly #calls: ToolCalls;
  readonly #waits: ApprovalWaits;

  constructor(scope: TurnScope) {
    this.#scope = scope;
    this.#budget = new ContextBudget(scope);
    this.#waits = new ApprovalWaits(scope.ctx.use('store'), scope.turn.id, scope.signal);
    this.#calls = new ToolCalls(scope, this.#waits);
  }

  /** Stores the inputs, or picks up where an earlier process stopped. Returns false if the turn has ended. */
  async prepare(): Promise<boolean> {
    const { transcript } = this.#scope;
    if (transcript.hasThisTurn) {
      await this.#scope.loadToolSources();
      return this.#recover();
    }
    await this.#admit();
    if (transcript.awaitsAnswer) return true;
    await this.finish({ status: 'answered', text: 'There is nothing to go on with.' });
    return false;
  }

  shouldPause(): boolean {
    this.#scope.signal.throwIfAborted();
    return this.#scope.turn.shouldPause();
  }

  async ask(): Promise<AssistantMessage> {
    const { ctx, turn, signal, model } = this.#scope;
    this.#commit(() => turn.takeSteering().forEach((input) => this.#appendInput(input, [])));
    await this.#scope.refreshRights();

    const onText = (delta: string): void => turn.show({ type: 'text', delta });
    const progress: ModelProgress = {
      onDiscard: () => turn.show({ type: 'discard' }),
      onNotice: (text) => this.#scope.notify(text),
    };
    for (let attempt = 1; ; attempt++) {
      const request = {
        ...(await this.#budget.request()),
        turn,
        signal,
        onText,
        cacheKey: turn.conversation.id,
        thinking: thinkingLevel(ctx, turn.conversation),
      };
      try {
        const answer = await unlessAborted(
          signal,
          ctx.use('models').complete(model.chain, request, progress),
        );
        const { names } = this.#scope.toolbox();
        return { ...answer, calls: answer.calls.map((call) => toDirectCall(call, names)) };
      } catch (error) {
        if (!isModelError(error) || error.kind !== 'overflow' || attempt === MAX_OVERFLOWS) throw error;
        turn.show({ type: 'discard' });
        this.#budget.shrink(request);
      }
    }
  }

  ordered(calls: ToolCall[]): boolean {
    const toolbox = this.#scope.toolbox();
    return calls.some(({ name }) => toolbox.get(name)?.ordered);
  }

  run(call: ToolCall): Promise<ToolMessage> {
    return this.#calls.run(call);
  }

  store(message: AssistantMessage | ToolMessage): void {
    const { ctx, turn, transcript } = this.#scope;
    // What a stopping claw cut short is no result. Leaving the call open lets the next process say so.
    ctx.signal.throwIfAborted();
    this.#commit(() => {
      transcript.append(message);
      if (message.role === 'tool') this.#calls.commit(message);
    });
    if (message.role === 'assistant') turn.show({ type: 'discard' });
  }

  async finish(outcome: Outcome, answer?: AssistantMessage): Promise<void> {
    const { ctx, turn, transcript } = this.#scope;
    await turn.conclude();
    return ctx.use('store').batch(() => {
      if (answer) transcript.append(answer);
      this.#end(outcome);
    });
  }

  async #admit(): Promise<void> {
    const scope = this.#scope;
    const { ctx, turn, transcript } = scope;
    const told = transcript.context?.sections;
    const sections = await scope.sections(told);
    // A section may have found what adds to them, such as a new skill.
    await scope.refreshRights();
    const changes = told && (await describeChanges(told, sections));
    const inputs = turn.inputs.filter(({ text, attachments }) => text !== '' || attachments?.length);
    const notes = await Promise.all(inputs.map((input) => gatherNotes(ctx, turn, scope.rights, input)));
    if (changes) notes[0]?.unshift(changes);
    const stop = this.#describeStop();
    if (stop) notes[0]?.unshift(stop);

    await ctx.use('store').batch(() => {
      if (!told) transcript.begin(sections);
      else if (changes && inputs.length > 0) transcript.update({ sections });
      const toolbox = scope.toolbox();
      const tools = toolbox.listed.map(({ name }) => name);
      if (tools.join() !== transcript.context!.tools.join()) transcript.update({ tools });
      if (toolbox.get('recall') && this.#cacheHasExpired()) transcript.setOldOutputsAside();
      inputs.forEach((input, index) => this.#appendInput(input, notes[index]!));
    });
  }

  #cacheHasExpired(): boolean {
    const { transcript, config } = this.#scope;
    const last = transcript.stored.findLast(({ message }) => message.role === 'assistant');
    return !!last && Date.now() - last.at > config.cacheSeconds * 1000;
  }

  /** A stopped request stays in the history unanswered, where the model would take it for one that still holds. */
  #describeStop(): string | undefined {
    const { ctx, transcript } = this.#scope;
    const stopped = transcript.unansweredTurns
      .map((turn) => ctx.use('inbox').receipt(turn))
      .findLast((receipt) => receipt?.status === 'stopped');
    if (!stopped) return undefined;
    // The last paragraph of such a reply is the reason.
    const written = stopped.reply!.split('\n\n').slice(0, -1).join('\n\n');
    return written
      ? `${STOPPED} The chat was sent what you had written:\n${escapeNoteTags(written)}`
      : STOPPED;
  }

  /** A call that was in flight is never run again. If it could have changed something, the user decides. */
  #recover(): boolean {
    const { transcript, config } = this.#scope;
    const toolbox = this.#scope.toolbox();
    const last = transcript.ofThisTurn.findLast(({ role }) => role === 'assistant');
    const oneAtATime = last?.role === 'assistant' && this.ordered(last.calls);
    const open = transcript.openCalls.map((call, index) => ({
      call,
      progress: oneAtATime && index > 0 ? ('unbegun' as const) : this.#waits.of(call.id),
    }));
    const risky = open.filter(
      ({ call, progress }) => progress !== 'unbegun' && !toolbox.get(call.name)?.readOnly,
    );
    this.#commit(() => {
      for (const { call, progress } of open) {
        transcript.append(cutOffResult(call.id, progress));
        this.#waits.forget(call.id);
      }
      if (risky.length === 0) return;
      const lines = open
        .filter(({ call }) => !toolbox.get(call.name)?.readOnly)
        .map(({ call, progress }) => ({ progress, line: toolbox.line(call, config.toolEmoji) }));
      this.#end({ status: 'interrupted', text: describeCutOffCalls(lines) });
    });
    return risky.length === 0;
  }

  #appendInput(input: Input, notes: Note[]): void {
    const scope = this.#scope;

    // A third of the window, in as many characters as that takes in the text's own script.
    const cap = (text: string): string =>
      scope.cap(text, Math.floor((text.length / Math.max(1, tokensIn(text))) * (scope.model.window / 3)));
    scope.transcript.append(messageFor(input, { timeZone: scope.config.timeZone, notes, cap }));
  }

  #end(outcome: Outcome): void {
    const { turn, transcript } = this.#scope;
    turn.finish({ ...outcome, usage: totalUsage(transcript.ofThisTurn) });
  }

  #commit(work: () => void): void {
    this.#scope.ctx.use('store').transaction(work);
  }
}
