import type { MessageCreateParams, OutputConfig } from '@anthropic-ai/sdk/resources/messages';
import type { Thinking } from '@claw/core';
import { beginsTurn, type Body } from './request.ts';

type Fields = Pick<MessageCreateParams, 'thinking' | 'output_config'>;
/** Newer models take an effort and think as much as they see fit. Older ones take a budget of tokens. */
export type ThinkingSetting = Fields | { budget: number };

const MIN_BUDGET_TOKENS = 1024;

const effort = (level: OutputConfig['effort']): Fields => ({
  thinking: { type: 'adaptive' },
  output_config: { effort: level },
});

const WORDINGS: Record<Thinking, ThinkingSetting[]> = {
  // Some models cannot stop thinking.
  off: [{ thinking: { type: 'disabled' } }, effort('low')],
  low: [effort('low'), { budget: 2048 }],
  medium: [effort('medium'), { budget: 8192 }],
  high: [effort('high'), { budget: 16_000 }],
  max: [effort('max'), effort('high'), { budget: 32_000 }],
};

export function listThinkingSettings(level?: Thinking): ThinkingSetting[] {
  return [...(level ? WORDINGS[level] : []), {}];
}

/** The API needs a limit, and thinking counts towards it. */
export function answerTokens(level?: Thinking): number {
  return level === 'max' ? 64_000 : 32_000;
}

export function thinkingFields(wording: ThinkingSetting, body: Body): Fields {
  if (!('budget' in wording)) return wording;
  // Half is left for the answer.
  const budget = Math.min(wording.budget, Math.floor(body.max_tokens / 2));
  if (budget < MIN_BUDGET_TOKENS || turnBeganUnthinking(body)) return {};
  return { thinking: { type: 'enabled', budget_tokens: budget } };
}

/** With a budget, a turn that is under way must have begun with a thought. One that another model began has not. */
function turnBeganUnthinking({ messages }: Body): boolean {
  const opening = messages[messages.findLastIndex(beginsTurn) + 1]?.content[0];
  return !!opening && opening.type !== 'thinking' && opening.type !== 'redacted_thinking';
}
