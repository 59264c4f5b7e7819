import type { Message } from '@claw/core';
import { openCalls, repair } from '@claw/core/lib/engine';
import { thinkingLevel } from './choices.ts';
import { withIndirectCalls } from './indirect-calls.ts';
import { dropOldToolOutputs } from './old-outputs.ts';
import { BASE_PROMPT } from './prompt.ts';
import { type TurnScope, WINDOW_SHARE } from './scope.ts';

const NOTE =
  'This is a side question, asked while any work above goes on elsewhere. Answer it briefly from what you know now. No tool can run.';
const NEEDS_TOOLS =
  'That needs my tools. Send it as a message, or use `/topic new` to have it done beside this.';

/** `/btw`: one model call on the context as it stands, with the same prefix so that it is cached. Nothing is stored. */
export async function answerSideQuestion(scope: TurnScope, question: string): Promise<string> {
  const { ctx, turn, signal, model, transcript } = scope;
  await scope.loadToolSources();
  const { context, messages } = transcript;
  const running = openCalls(messages).map(({ id }): Message => ({
    role: 'tool',
    callId: id,
    text: 'This call is still running.',
  }));
  const asked: Message = { role: 'user', note: NOTE, text: question };
  const tools = scope.toolbox().listed;
  const fitted = dropOldToolOutputs([...messages, ...running, asked], model.window * WINDOW_SHARE);
  const answer = await ctx.use('models').complete(model.chain, {
    system: context?.system ?? BASE_PROMPT,
    tools,
    messages: withIndirectCalls(repair(fitted), tools),
    turn,
    signal,
    cacheKey: turn.conversation.id,
    thinking: thinkingLevel(ctx, turn.conversation),
  });
  return answer.calls.length > 0 || answer.text.trim() === '' ? NEEDS_TOOLS : answer.text;
}
