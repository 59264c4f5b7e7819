import type { Thinking } from '@claw/core';
import type { ReasoningEffort } from 'openai/resources/shared';

const EFFORTS: Record<Thinking, ReasoningEffort[]> = {
  off: ['none', 'minimal', 'low'],
  low: ['low'],
  medium: ['medium'],
  high: ['high'],
  max: ['max', 'xhigh', 'high'],
};

/** The efforts that may stand for a level, the nearest first. Each model knows only some. */
export function effortsFor(level?: Thinking): ReasoningEffort[] {
  return level ? EFFORTS[level] : [];
}
