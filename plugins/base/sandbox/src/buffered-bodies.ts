import type { IncomingMessage, ServerResponse } from 'node:http';
import { readUpTo } from '@claw/core/lib/http';
import { checkQueryBody, MAX_QUERY_BYTES, type ReadQuery } from './read-requests.ts';

const MAX_BUFFERED_BYTES = 4 * MAX_QUERY_BYTES;

export interface BufferedBody {
  given: Buffer;
  /** What to send in its place, if it is only a question. */
  checked?: Buffer;
}

/** The bodies that claw holds in its own memory for one command, in order to check them. */
export class BufferedBodies {
  #bytes = 0;
  #queue: Promise<unknown> = Promise.resolve();

  /** Holds a body until its response is over. Nothing, if it is too large, or too much is held already. */
  hold(
    query: ReadQuery,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<BufferedBody | undefined> {
    const isOver = new Promise((resolve) => response.once('close', resolve));
    // One at a time, since a size is known only afterwards.
    const holding = this.#queue.then(async () => {
      if (this.#bytes > MAX_BUFFERED_BYTES) return undefined;
      const given = await readUpTo(request.iterator({ destroyOnReturn: false }), MAX_QUERY_BYTES);
      if (!given) return undefined;
      const checked = await checkQueryBody(query, given, request.headers['content-encoding']);
      const size = given.length + (checked?.length ?? 0);
      this.#bytes += size;
      void isOver.then(() => (this.#bytes -= size));
      return { given, checked };
    });
    this.#queue = holding.catch(() => undefined);
    return holding;
  }
}
