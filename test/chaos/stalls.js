import { now } from './clock.js';

const TICK_MS = 50;

/**
 * Reports each time that this process went without the CPU for long enough to endanger a lease. A busy machine freezes
 * processes in that way. One that blocks its own event loop uses the CPU meanwhile, and is not reported.
 */
export function watchStalls(leaseMs, onStall) {
  let [from, usage] = [now(), process.cpuUsage()];
  const timer = setInterval(() => {
    const to = now();
    const { user, system } = process.cpuUsage(usage);
    if (to - from - TICK_MS - (user + system) / 1000 > leaseMs / 4) onStall({ from, to });
    [from, usage] = [to, process.cpuUsage()];
  }, TICK_MS).unref();
  return () => clearInterval(timer);
}
