import { setTimeout as sleep } from 'node:timers/promises';
import type { WebChannel } from './channel.ts';
import { type Page, MAX_STREAM_SILENCE_MS, type Update } from './protocol.ts';
import type { Attendance } from './questions.ts';
import type { TranscriptCursor, Transcript } from './transcript.ts';

/** Changes that come faster than this share an update. */
const FRAME_MS = 40;

interface StreamOptions {
  channel: WebChannel;
  transcript: Transcript;
  conversation: string;
  signal: AbortSignal;
  /** Asked before each update, so that a session that has ended hears nothing more. */
  admitted(): boolean;
  attend(): Attendance;
}

/** A conversation as lines of JSON. Each is made when the reader is ready for it, so a slow one costs no memory. */
export async function* streamUpdates(options: StreamOptions): AsyncGenerator<Uint8Array> {
  const { channel, transcript, conversation, signal } = options;
  let cursor: TranscriptCursor | undefined;
  let shown = '';
  let changed = Promise.withResolvers<void>();
  const wake = (): void => changed.resolve();
  const pulse = setInterval(wake, MAX_STREAM_SILENCE_MS).unref();
  channel.changes.on(conversation, wake);
  signal.addEventListener('abort', wake);
  const attendance = options.attend();

  try {
    while (!signal.aborted && options.admitted()) {
      changed = Promise.withResolvers();
      channel.takeNotices(conversation);
      const page: Page = cursor
        ? { items: transcript.since(conversation, cursor) }
        : transcript.page(conversation);
      const { draft, ...state } = channel.state(conversation);
      const keep = draft.startsWith(shown) ? shown.length : 0;
      const update: Update = {
        ...page,
        ...state,
        questions: attendance.changed(),
        draft: { keep, add: draft.slice(keep) },
      };
      [cursor, shown] = [transcript.end(conversation), draft];
      yield Buffer.from(`${JSON.stringify(update)}\n`);
      await Promise.all([changed.promise, sleep(FRAME_MS)]);
    }
  } finally {
    attendance.leave();
    clearInterval(pulse);
    channel.changes.off(conversation, wake);
  }
}
