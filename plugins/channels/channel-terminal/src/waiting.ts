import type { Inbox, Input, Questions } from '@claw/core';
import { describeWork } from '@claw/core/lib/conversation';
import type { Seat, TerminalEvent } from './protocol.ts';

export type Emit = (event: TerminalEvent) => void;

/** Shows a terminal every question, or only those that hold up the message that it is `awaiting`. Returns the undo. */
export function attend(
  questions: Questions,
  { chat, local }: Seat,
  emit: Emit,
  awaiting?: Input,
): () => void {
  const attending = new AbortController();
  questions.attend(
    {
      to: { channel: 'terminal', chat },
      where: 'in a terminal',
      awaiting,
      onlyWatches: !local.attended,
      show: (question) => emit({ type: 'question', question }),
      settle: ({ code }, settlement) => emit({ type: 'settled', code, ...settlement }),
    },
    attending.signal,
  );
  return () => attending.abort();
}

/** Tells a terminal what its message is queued behind, unless it can see that for itself. */
export function explainWait(inbox: Inbox, { conversation, replyTo, mode }: Input, emit: Emit): void {
  const ahead = mode === 'now' ? undefined : inbox.unfinished(conversation)[0]?.input;
  if (!ahead || (ahead.origin === 'owner' && ahead.replyTo?.chat === replyTo!.chat)) return;
  emit({ type: 'queued', behind: describeWork(ahead) });
}
