// What every engine is asked to do. A file in engines/ exports `open()`, which gives these, each resolving only once
// the run's end is committed:
//
//   chain()    runs CHAIN_STEPS steps in a row, and gives their results
//   fanout()   runs a step, FAN_WIDTH steps at once and a last step, and gives their results in that order
//   park()     starts a run that waits, and gives `wake(data)`, which sends the event and gives what the run received
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { closedLoop, cpuMs, elapsedMs, familyCpuMs, median, percentile } from './timing.js';

export const CHAIN_STEPS = 10;
export const FAN_WIDTH = 50;
const FAN_STEPS = FAN_WIDTH + 2;
const IN_FLIGHT = 100;

/** The body of step number `i`, on every engine. */
export const stepBody = async (i) => ({ ok: true, i });

export function verify(results, steps) {
  assert.equal(results.length, steps);
  assert.ok(
    results.every((result, i) => result?.ok === true && result.i === i),
    'A step has the wrong result',
  );
}

const chain = async (engine) => verify(await engine.chain(), CHAIN_STEPS);
const fanout = async (engine) => verify(await engine.fanout(), FAN_STEPS);

async function throughput({ warmups, runs, steps, serverPid }, run) {
  await closedLoop(warmups, IN_FLIGHT, run);
  const seesServer = serverPid !== undefined && process.platform === 'linux';
  const usage = () => [cpuMs(), seesServer ? familyCpuMs(serverPid) : 0];
  const before = usage();
  const ms = await elapsedMs(() => closedLoop(runs, IN_FLIGHT, run));
  const [nodeCpuUsPerStep, postgresCpuUsPerStep] = usage().map(
    (used, i) => ((used - before[i]) * 1000) / (runs * steps),
  );
  return { value: (runs * steps * 1000) / ms, nodeCpuUsPerStep, ...(seesServer && { postgresCpuUsPerStep }) };
}

async function latency({ warmups, samples }, run) {
  const times = [];
  for (let i = 0; i < warmups + samples; i++) times.push(await elapsedMs(() => run(i)));
  const measured = times.slice(warmups);
  return { value: median(measured), p99Ms: percentile(measured, 0.99) };
}

/** `targets` names the peers that run the workload, and how many times faster than each Runchart is to be. */
export const workloads = {
  chain: {
    title: `Chain of ${CHAIN_STEPS}`,
    unit: 'steps/s',
    targets: { dbos: 10, restate: 2.5 },
    measure: (engine, { scaled, serverPid }) =>
      throughput({ warmups: scaled(200), runs: scaled(1000), steps: CHAIN_STEPS, serverPid }, () => chain(engine)),
  },
  latency: {
    title: "One run's latency",
    unit: 'ms',
    targets: { dbos: 2, restate: 2 },
    measure: (engine, { scaled }) => latency({ warmups: scaled(10), samples: scaled(200) }, () => chain(engine)),
  },
  fanout: {
    title: `Fan-out of ${FAN_WIDTH}`,
    unit: 'steps/s',
    targets: { dbos: 15, restate: 3.1 },
    measure: (engine, { scaled, serverPid }) =>
      throughput({ warmups: scaled(10), runs: scaled(100), steps: FAN_STEPS, serverPid }, () => fanout(engine)),
  },
  wake: {
    title: 'Wake by event',
    unit: 'ms',
    targets: { dbos: 2 },
    async measure(engine, { scaled }) {
      const counts = { warmups: scaled(10), samples: scaled(100) };
      const wakers = [];
      await closedLoop(counts.warmups + counts.samples, 10, async () => wakers.push(await engine.park()));
      // Not every engine can tell when a run has reached its wait, so all get the same pause.
      await sleep(1000);
      return latency(counts, async (i) => assert.equal(await wakers[i]('go'), 'go'));
    },
  },
};
