import type { WorkClock } from '@claw/core';

interface Alarm {
  leftMs: number;
  callback: () => void;
  running?: { timer: NodeJS.Timeout; since: number };
}

export class PausableClock implements WorkClock {
  readonly #alarms = new Set<Alarm>();
  readonly #holds = new Set<Disposable>();

  after(ms: number, callback: () => void): () => void {
    const alarm: Alarm = { leftMs: ms, callback };
    this.#alarms.add(alarm);
    if (this.#holds.size === 0) this.#start(alarm);
    return () => {
      stop(alarm);
      this.#alarms.delete(alarm);
    };
  }

  hold(): Disposable {
    const hold = {
      [Symbol.dispose]: (): void => {
        if (!this.#holds.delete(hold) || this.#holds.size > 0) return;
        for (const alarm of this.#alarms) this.#start(alarm);
      },
    };
    this.#holds.add(hold);
    for (const alarm of this.#alarms) stop(alarm);
    return hold;
  }

  #start(alarm: Alarm): void {
    const ring = (): void => {
      this.#alarms.delete(alarm);
      alarm.callback();
    };
    alarm.running = { timer: setTimeout(ring, alarm.leftMs), since: performance.now() };
  }
}

function stop(alarm: Alarm): void {
  if (!alarm.running) return;
  clearTimeout(alarm.running.timer);
  alarm.leftMs = Math.max(0, alarm.leftMs - (performance.now() - alarm.running.since));
  alarm.running = undefined;
}
