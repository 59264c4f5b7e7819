export type Clock = { at: number } | { everyMs: number } | { cron: string; timeZone: string };

/** Wakes claw at a time. It holds no jobs, so one scheduler can take the place of another and nothing is lost. */
export interface Scheduler {
  /**
   * Emits `wake` once the wall clock shows `at`, or soon if that has passed. It takes the place of the last request,
   * and with no time only ends that. Nothing need be stored, since each gateway asks again when it starts.
   *
   * After the machine has slept, it may be `leewayMs` late. A `wake` that comes early does no harm, and one when the
   * wall clock has gone back lets jobs follow that at once.
   */
  wakeAt(at: number | undefined, leewayMs: number): Promise<void>;
}
