// V8 sizes the heap of a busy process for a large server: 128 MiB for new objects, and four times what is live for
// the rest. Node's flags against that work only at start, and a second start would slow every gateway. So this
// uses two that V8 reads at each collection.

/** The young generation doubles until it is past this. With less, turns take more CPU time. */
const ENOUGH_YOUNG = 6 * 2 ** 20;

/** Code that is loaded once a flag is set misses the compile cache, so a few turns go first. */
export const WARM_UP_TURNS = 5;

/** Holds the heap near the size of what is live, however long the load lasts. Returns what stops the watch. */
export function keepHeapSmall(): () => void {
  const v8 = process.getBuiltinModule('node:v8');
  const { PerformanceObserver } = process.getBuiltinModule('node:perf_hooks');

  /** V8 shrinks the young generation at rest, and it may then grow again. */
  function adjust(): void {
    const young = v8.getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
    const isEnough = young && young.space_used_size + young.space_available_size > ENOUGH_YOUNG;
    v8.setFlagsFromString(`--semi-space-growth-factor=${isEnough ? 1 : 2}`);
  }

  v8.setFlagsFromString('--heap-growing-percent=50');
  adjust();
  const collections = new PerformanceObserver(adjust);
  collections.observe({ type: 'gc' });
  return () => collections.disconnect();
}
