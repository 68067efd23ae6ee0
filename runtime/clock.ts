/** A clock gives the time for runs' timers, schedules and timestamps. Leases always follow the database's clock. */
export interface Clock {
  /** Gives the time in milliseconds since 1970. */
  now(): number;
  /** Calls back once `now()` has reached `time`, and gives a function that cancels this. */
  at(time: number, callback: () => void): () => void;
}

const maxTimeoutMs = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  at: (time, callback) => waitUntil(() => Date.now(), time, callback),
};

/** Calls back once `now()` has reached `time`, and gives a function that cancels this. */
export function waitUntil(
  now: () => number,
  time: number,
  callback: () => void,
  maxSleepMs = maxTimeoutMs,
): () => void {
  let timer: NodeJS.Timeout;
  // `setTimeout` holds only 24 days, and may fire a millisecond early.
  const arm = (): void => {
    timer = setTimeout(() => (now() < time ? arm() : callback()), Math.min(Math.max(time - now(), 0), maxSleepMs));
  };
  arm();
  return () => clearTimeout(timer);
}
