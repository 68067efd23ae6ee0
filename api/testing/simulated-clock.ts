import type { Clock } from '../../runtime/clock.ts';

/** This clock stands still until it is set. */
export class SimulatedClock implements Clock {
  readonly #alarms = new Set<{ time: number; callback: () => void }>();
  #now: number;

  constructor(now: number) {
    this.#now = now;
  }

  now(): number {
    return this.#now;
  }

  at(time: number, callback: () => void): () => void {
    const alarm = { time, callback };
    this.#alarms.add(alarm);
    if (time <= this.#now) queueMicrotask(() => this.set(this.#now));
    return () => this.#alarms.delete(alarm);
  }

  set(now: number): void {
    this.#now = now;
    for (const alarm of this.#alarms) if (alarm.time <= now && this.#alarms.delete(alarm)) alarm.callback();
  }
}
