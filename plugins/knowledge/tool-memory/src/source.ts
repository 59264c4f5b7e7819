import type { History, TurnInfo } from '@claw/core';
import { oneLine } from '@claw/core/lib';

const MAX_MESSAGES_BACK = 100;
const MAX_SOURCE_CHARS = 120;

/** The last thing that the context took in which is not the owner's word, such as `web_fetch URL`. */
export function lastSource(history: History, { conversation: { id } }: TurnInfo): string {
  let callId: string | undefined;
  for (const { message } of Iterator.from(history.recent(id, history.start(id))).take(MAX_MESSAGES_BACK)) {
    if (message.role === 'assistant') {
      const call = message.calls.find((each) => each.id === callId);
      const subject = /:\s*"((?:[^"\\]|\\.)*)"/.exec(call?.arguments ?? '')?.[1] ?? '';
      if (call) return oneLine(`${call.name} ${subject}`, MAX_SOURCE_CHARS);
    } else if (message.role === 'tool') {
      if (message.untrusted) callId ??= message.callId;
    } else if (message.untrusted) return 'a message that others may have written';
    else if (message.encloses) return 'a quote or a file that came with a message';
  }
  return 'something read earlier in the conversation';
}
