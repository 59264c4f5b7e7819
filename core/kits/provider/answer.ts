import type { AssistantMessage, ModelRequest } from '../../contracts/index.ts';
import { modelError } from '../../lib/errors.ts';

const REASONS = {
  limit: 'it reached the limit of its output or its context',
  filter: "the provider's content filter stopped it",
};

/** Why an answer stopped before the model meant it to. */
export type Cut = keyof typeof REASONS;

/** Throws unless the answer can be used. One that was cut short says so, and is refused if it has calls. */
export function checked(answer: AssistantMessage, request: ModelRequest, cut?: Cut): AssistantMessage {
  const { text, calls } = answer;
  if (cut && (calls.length > 0 || !text))
    throw modelError('refused', `The model could not finish: ${REASONS[cut]}.`);
  if (!text && calls.length === 0)
    throw modelError('busy', 'The model gave an empty answer.', undefined, 'empty');
  if (!cut) return answer;

  const remark = `\n\n[The answer is cut short: ${REASONS[cut]}.]`;
  request.onText?.(remark);
  return { ...answer, text: text + remark };
}

export function brokenOff(): Error {
  return modelError('busy', 'The answer broke off before its end.');
}
