import { hash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Attachment, ChannelLimits, Piece } from '@claw/core';
import { messageOf, notSent } from '@claw/core/lib';
import { NetworkError } from '@claw/core/lib/http';
import { CODES, isRefusal, isStale, Refusal, staleAdvice } from './api.ts';
import { MAX_FILE } from './cdn.ts';
import type { Line } from './line.ts';
import { forWeixin } from './markdown.ts';

export const limits: ChannelLimits = { length: 4000, intervalMs: () => 1000 };

/** The waits before a throttled send is tried again with the same context token. */
const THROTTLE_WAITS_MS = [2000, 15_000, 60_000];

export class Sender {
  readonly #line: Line;
  /** For each person, how often in a row Weixin has turned their token away. */
  readonly #throttled = new Map<string, { token: string; times: number }>();

  constructor(line: Line) {
    this.#line = line;
  }

  async send({ id, to: { chat: user }, text, files: [file] = [] }: Piece): Promise<void> {
    const token = this.#line.state.contextToken(user);
    if (!token) throw notSent('when-ready', 'Weixin lets a bot write only to someone who has written to it.');

    let item: object | undefined;
    try {
      item = file ? await this.#upload(file, user) : { type: 1, text_item: { text: forWeixin(text) } };
      const msg = {
        from_user_id: '',
        to_user_id: user,
        client_id: `claw-${hash('sha256', id).slice(0, 32)}`,
        message_type: 2,
        message_state: 2,
        item_list: [item],
        context_token: token,
      };
      await this.#line.api.post('sendmessage', { msg });
      this.#throttled.delete(user);
    } catch (error) {
      if (isRefusal(error, CODES.throttled)) throw this.#hold(user, token);
      if (isStale(error)) throw notSent('when-ready', staleAdvice(this.#line.link.name));
      throw classify(error, item !== undefined);
    }
  }

  async #upload(file: Attachment, user: string): Promise<object> {
    const { cdn } = this.#line;
    const bytes = await read(file);
    if (/^image\/(jpeg|png|gif|webp)$/.test(file.mime)) {
      const { media, size } = await cdn.upload(bytes, 1, user);
      return { type: 2, image_item: { media, mid_size: size } };
    }
    if (file.mime === 'video/mp4') {
      const { media, size } = await cdn.upload(bytes, 2, user);
      return { type: 5, video_item: { media, video_size: size } };
    }
    const { media } = await cdn.upload(bytes, 3, user);
    return { type: 4, file_item: { media, file_name: file.name, len: String(bytes.length) } };
  }

  /** A rate limit and a spent token have one code. The first passes, so a few tries come before the long wait. */
  #hold(user: string, token: string): Error {
    const { link, signal } = this.#line;
    const before = this.#throttled.get(user);
    const times = before?.token === token ? before.times : 0;
    this.#throttled.set(user, { token, times: times + 1 });
    const waitMs = THROTTLE_WAITS_MS[times];
    if (waitMs)
      sleep(waitMs, undefined, { signal }).then(
        () => link.ready(),
        () => {},
      );
    return notSent('when-ready', 'Weixin takes no more messages for this person until they write again.');
  }
}

/** Weixin is not known to drop a repeat. Once a message is `posted`, only a clear no makes it not sent. */
function classify(error: unknown, posted: boolean): unknown {
  const reason = messageOf(error);
  if (isRefusal(error, CODES.busy, 403, 404, 429)) return notSent('later', reason);
  if (error instanceof Refusal && error.code < 500) return notSent('never', reason);
  if (error instanceof NetworkError && !error.reached) return notSent('later', reason);
  if (posted) return error;
  return notSent(error instanceof NetworkError || error instanceof Refusal ? 'later' : 'never', reason);
}

async function read({ name, path }: Attachment): Promise<Buffer> {
  if ((await stat(path)).size > MAX_FILE) throw new Error(`${name} is over the limit of 50 MiB.`);
  return readFile(path);
}
