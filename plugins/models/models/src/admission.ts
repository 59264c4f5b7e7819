import type { Context, Hold, Meter, ModelProgress, ModelRequest } from '@claw/core';
import { modelError, unlessAborted } from '@claw/core/lib';
import { identifyCaller, CallQueue, type ReleaseSlot } from './call-queue.ts';
import type manifest from './manifest.ts';

/** Lets a model call begin once it has a place in the queue and every meter has let it pass. */
export class CallAdmission {
  readonly #ctx: Context<typeof manifest>;
  readonly #queue: CallQueue;

  constructor(ctx: Context<typeof manifest>) {
    const { modelCallsAtOnce } = ctx.config;
    this.#ctx = ctx;
    this.#queue = new CallQueue(modelCallsAtOnce === 'off' ? Infinity : modelCallsAtOnce);
  }

  /** The meters see a call when its place has come, so that a long queue cannot slip past them all at once. */
  async run<Result>(
    request: ModelRequest,
    progress: ModelProgress,
    call: (meters: Meter[]) => Promise<Result>,
  ): Promise<Result> {
    const meters = await Promise.all(
      this.#ctx.list('meters').map(({ name }) => this.#ctx.load('meters', name)),
    );
    for (;;) {
      const leave =
        this.#queue.tryEnter(identifyCaller(request)) ?? (await this.#waitForPlace(request, progress));
      let hold: Hold | undefined;
      try {
        hold = firstHold(meters, request);
        if (!hold) {
          progress.onBegin?.();
          return await call(meters);
        }
      } finally {
        leave();
      }
      await unlessAborted(request.signal, hold.until);
    }
  }

  async #waitForPlace(request: ModelRequest, progress: ModelProgress): Promise<ReleaseSlot> {
    const { modelCallsAtOnce, modelNoticeSeconds } = this.#ctx.config;
    using _ = request.turn?.clock?.hold();
    const text = `I am waiting for other model calls to end (modelCallsAtOnce: ${modelCallsAtOnce}).`;
    const notice = setTimeout(() => progress.onNotice?.(text), modelNoticeSeconds * 1000);
    const leave = await this.#queue
      .enter(identifyCaller(request), request.signal)
      .finally(() => clearTimeout(notice));

    // A stopping claw does not work through the queue. Only an engine's calls, which have a key, can be left.
    if (!request.cacheKey || !request.turn?.shouldPause?.()) return leave;
    leave();
    throw modelError('postponed', 'claw is stopping.');
  }
}

function firstHold(meters: Meter[], request: ModelRequest): Hold | undefined {
  for (const meter of meters) {
    const hold = meter.before(request);
    if (hold?.until) return hold;
  }
  return undefined;
}
