/** Keeps each timeout alive for as long as the signal that depends on it. */
const timeouts = new WeakMap<AbortSignal, AbortSignal>();

/** Gives a signal that also aborts after `ms`. In Node 20, a timeout that only `AbortSignal.any` holds is collected, and never fires. */
export function withTimeout(signal: AbortSignal, ms: number): AbortSignal {
  const timeout = AbortSignal.timeout(ms);
  const either = AbortSignal.any([signal, timeout]);
  timeouts.set(either, timeout);
  return either;
}
