/** A clock gives the time for runs' timers, schedules and timestamps. Leases follow the database's clock instead. */
export interface Clock {
  /** Gives the time in milliseconds since 1970. */
  now(): number;
  /** Calls back once `now()` has reached `time`, and gives a function that cancels this. */
  at(time: number, callback: () => void): () => void;
}

const maxTimeoutMs = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(time, callback) {
    let timer: NodeJS.Timeout;
    // `setTimeout` holds only 24 days, and may fire a millisecond early.
    const arm = (): void => {
      timer = setTimeout(
        () => (Date.now() < time ? arm() : callback()),
        Math.min(Math.max(time - Date.now(), 0), maxTimeoutMs),
      );
    };
    arm();
    return () => clearTimeout(timer);
  },
};
