import type { Thinking } from '@claw/core';
import { objectionIn } from '@claw/core/lib/provider';
import { effortsFor } from '../efforts.ts';

/** How a request must be worded for one model. */
export interface Quirks {
  maxTokens?: number;
  maxTokensField: 'max_tokens' | 'max_completion_tokens';
  /** It caches only what is marked, as Anthropic's models do. */
  cacheMarks: boolean;
  /** It takes `stream_options`. */
  usage: boolean;
  /** Every assistant message needs `reasoning_content`, as for DeepSeek. */
  reasoning: boolean;
  /** Every round of calls needs a thought signature, as for Gemini. */
  signatures: boolean;
}

/** The fewest tokens that are worth an answer, when credit runs short. */
const USEFUL_TOKENS = 256;

export function quirksOf(kind: string, model: string): Quirks {
  // An alias such as `~anthropic/claude-sonnet-latest` begins with a tilde.
  const maker = kind === 'openrouter' ? /^~?([^/]+)\//.exec(model)?.[1] : undefined;
  return {
    maxTokensField: 'max_tokens',
    cacheMarks: maker === 'anthropic',
    usage: true,
    reasoning: kind === 'deepseek' || maker === 'deepseek',
    signatures: kind === 'gemini',
  };
}

/** The fields that may ask this kind of server for a reasoning level, the best first. */
export function reasoningFields(kind: string, level?: Thinking): object[] {
  const fields = effortsFor(level).map((effort) => {
    if (kind === 'openrouter') return { reasoning: { effort } };
    if (kind === 'deepseek' && effort === 'none') return { thinking: { type: 'disabled' } };
    return { reasoning_effort: effort };
  });
  return [...fields, {}];
}

/**
 * The wording that a refusal asks for, if it asks for one. A proxy hides which server is behind it, but
 * passes its errors on. Each change goes one way only, so adapting comes to an end.
 */
export function adapt(quirks: Quirks, error: unknown): Quirks | undefined {
  const said = objectionIn(error);
  const affordable = Math.floor(Number(/can only afford (\d+)/.exec(said)?.[1]) * 0.9);
  if (affordable >= USEFUL_TOKENS && affordable < (quirks.maxTokens ?? Infinity)) {
    return { ...quirks, maxTokens: affordable };
  }
  if (quirks.maxTokensField === 'max_tokens' && /use 'max_completion_tokens'/i.test(said)) {
    return { ...quirks, maxTokensField: 'max_completion_tokens' };
  }
  if (quirks.usage && said.includes('stream_options')) return { ...quirks, usage: false };
  if (!quirks.reasoning && said.includes('reasoning_content')) return { ...quirks, reasoning: true };
  if (!quirks.signatures && /thought.?signature/i.test(said)) return { ...quirks, signatures: true };
  return undefined;
}
