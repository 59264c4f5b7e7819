import type { Context } from '@claw/core';
import { chooseModel, chooseThinking } from './choices.ts';
import type manifest from './manifest.ts';
import { ContextBudget } from './context-budget.ts';
import { openTurnScope } from './scope.ts';
import { answerSideQuestion } from './side-question.ts';
import { describeContext, describeUsage } from './usage.ts';

type Ctx = Context<typeof manifest>;

export function addCommands(ctx: Ctx): void {
  const history = ctx.use('history');

  ctx.add('commands', 'model', (model, turn) => chooseModel(ctx, turn, model));
  ctx.add('commands', 'think', (level, { conversation }) => chooseThinking(ctx, conversation, level));
  ctx.add('commands', 'usage', (_, { conversation: { id } }) =>
    describeUsage([...history.recent(id, history.start(id))]),
  );
  ctx.add('commands', 'btw', async (question, turn) => {
    if (!question) throw new Error('Write `/btw QUESTION` to ask something beside the running turn.');
    return answerSideQuestion(await openTurnScope(ctx, turn), question);
  });
  ctx.add('commands', 'context', async (_, turn) => describeContext(await openTurnScope(ctx, turn)));
  ctx.add('commands', 'compact', async (_, turn) =>
    new ContextBudget(await openTurnScope(ctx, turn)).compactNow(),
  );
}
