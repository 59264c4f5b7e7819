import type { Outbox, TypedMessage } from '@claw/core';
import { answerIn } from '@claw/core/lib/conversation';
import { type QuestionRouter, type Posting, isSameChat, type ShownQuestion } from './question-router.ts';

/** An answer that comes this soon after one question has taken another's place may be meant for the first. */
const CROSSING_MS = 3000;
/** How long after a question has gone the owner may still be answering it. */
const STILL_READING_MS = 60_000;
/** With no code, it answers nothing and says what is waiting. */
const ASK_WHICH = '/approve';

/**
 * A bare word answers a question only where it can mean nothing else. Where it might, it neither answers nor
 * goes to the model, and the owner is asked which they meant.
 */
export function commandFor(
  message: TypedMessage,
  router: QuestionRouter,
  outbox: Outbox,
): string | undefined {
  const answer = answerIn(message.text);
  if (!answer) return undefined;
  const answering = (code: string): string =>
    ({ yes: `/approve ${code}`, always: `/approve ${code} always`, no: `/deny ${code}` })[answer];
  if (message.question) return answering(message.question);

  const { to, quote, conversation } = message;
  const here = router.shown.flatMap((shown) =>
    shown.postings.flatMap((posting) => (isSameChat(posting.to, to) ? { shown, posting } : [])),
  );
  const quoted = here.filter(({ shown }) => quote?.includes(shown.question.code));
  if (quoted.length === 1) return answering(quoted[0]!.shown.question.code);

  const holdsUp = router.shown.some(({ question }) => question.conversation === conversation);
  // In a thread, every message quotes the opening.
  if (quote !== undefined && quoted.length === 0 && !to.thread) return holdsUp ? ASK_WHICH : undefined;

  const only = here.length === 1 ? here[0] : undefined;
  if (only && isLastWord(only.shown, only.posting, outbox) && couldHaveRead(only.posting, message, router))
    return answering(only.shown.question.code);
  const onScreen = router.shown.some(({ question }) => router.isAttended(to, question));
  return holdsUp || onScreen || here.length > 0 ? ASK_WHICH : undefined;
}

/** The question has arrived, and nothing has been said since that a yes could answer. */
function isLastWord({ turn }: ShownQuestion, { id, to, repeatedBy }: Posting, outbox: Outbox): boolean {
  const newest = outbox.newest(to)!;
  if (newest.status !== 'delivered') return false;
  if (newest.id === id) return true;
  const hasArrived = outbox.deliveries(turn.id).some((each) => each.id === id && each.status === 'delivered');
  return hasArrived && newest.turn !== undefined && repeatedBy.has(newest.turn);
}

function couldHaveRead(
  { at, to, repeatedBy }: Posting,
  message: TypedMessage,
  router: QuestionRouter,
): boolean {
  if (repeatedBy.size > 0) return true;
  if (to.thread !== message.to.thread || (message.writtenAt ?? Infinity) < at) return false;
  return at - router.withdrawnAt(to) > STILL_READING_MS || Date.now() - at >= CROSSING_MS;
}
