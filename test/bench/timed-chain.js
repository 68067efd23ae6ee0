import { reading, stepCost } from './figures.js';
import { chainSteps, numberedBody, resultsOf, runToEnd } from './pipelines.js';
import { verify } from './workloads.js';

/**
 * Chains that are timed from their first body to their last. Timing whole runs would charge the start and the end to
 * the steps, and so flatter a long chain.
 */
export function timedChains() {
  let readings = [];
  const mark = (ctx) => {
    readings.push(reading());
    return numberedBody(ctx);
  };

  return {
    bodies: { 'bench.mark': mark },
    steps: (length) =>
      chainSteps(length).map((step, i) => (i === 0 || i === length - 1 ? { ...step, bodyKey: 'bench.mark' } : step)),
    /** The mean cost of a step over some runs, one after another. */
    async cost(engine, templateId, { length, runs = 1 }) {
      const mean = { ms: 0, cpuMs: 0 };
      for (let run = 0; run < runs; run++) {
        readings = [];
        verify(resultsOf(await runToEnd(engine, templateId), length), length);
        const share = stepCost(readings[0], readings[1], (length - 1) * runs);
        mean.ms += share.ms;
        mean.cpuMs += share.cpuMs;
      }
      return mean;
    },
  };
}
