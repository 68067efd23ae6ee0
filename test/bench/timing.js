import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export function percentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1];
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** The CPU time that this process has used, in milliseconds. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const MS_PER_TICK = 10;

/** The CPU time of a process and of its children, living or not. It needs Linux. */
export function familyCpuMs(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    const times = [...fields.slice(11, 15).map((ticks) => ticks * MS_PER_TICK), ...children.map(familyCpuMs)];
    return times.reduce((sum, ms) => sum + ms);
  } catch (error) {
    // A child that has just ended is counted in its parent.
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return 0;
    throw error;
  }
}

export async function elapsedMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Calls `work` `total` times, with `width` calls in flight. */
export async function closedLoop(total, width, work) {
  let started = 0;
  const lane = async () => {
    while (started < total) await work(started++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}

/** Samples each side in turn, so that a change in the machine's speed touches all of them alike. */
export async function alternate({ warmups, samples }, ...sides) {
  const taken = sides.map(() => []);
  for (let turn = -warmups; turn < samples; turn++) {
    for (const [index, side] of sides.entries()) {
      const sample = await side();
      if (turn >= 0) taken[index].push(sample);
    }
  }
  return taken;
}

/** Tries until `attempt` stops throwing, and gives up with its last error. */
export async function eventually(attempt, timeoutMs = 60_000) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(50);
    }
  }
}

/** Times `work`, and gives how many more megabytes of resident memory this process had at its peak meanwhile. */
export async function timeAndMemory(work) {
  globalThis.gc();
  const before = process.memoryUsage.rss();
  let most = before;
  const sampler = setInterval(() => {
    most = Math.max(most, process.memoryUsage.rss());
  }, 10);
  const ms = await elapsedMs(work).finally(() => clearInterval(sampler));
  return { ms, megabytes: (most - before) / 1e6 };
}
