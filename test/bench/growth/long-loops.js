// A loop is timed from the step before it to the step after it, so that the start and the end of the run do not count.
import assert from 'node:assert/strict';
import { reading, stepCost, stepFigure } from '../figures.js';
import { numberedBody, numberedStep, openEngine, runToEnd } from '../pipelines.js';
import { alternate } from '../timing.js';

function loopTemplate(id, loop) {
  const inside = { ...numberedStep(1, 's0', 'bench.count'), ...loop };
  return { id, steps: [numberedStep(0, undefined, 'bench.mark'), inside, numberedStep(2, 's1', 'bench.mark')] };
}

const each = (size) => loopTemplate(`each${size}`, { each: Array.from({ length: size }, (_, index) => index) });
const repeat = (size) => loopTemplate(`repeat${size}`, { repeat: { until: `round == ${size}`, max: size } });

export async function measure({ home, databaseUrl, scaled }) {
  let [readings, calls] = [[], 0];
  const bodies = {
    'bench.mark'(ctx) {
      readings.push(reading());
      return numberedBody(ctx);
    },
    'bench.count'(ctx) {
      calls++;
      return numberedBody(ctx);
    },
  };
  const templates = [each(10_000), each(1000), repeat(1000), repeat(100)];
  const engine = await openEngine({ home, databaseUrl, templates, bodies });

  async function cost(kind, size) {
    [readings, calls] = [[], 0];
    await runToEnd(engine, `${kind}${size}`);
    assert.equal(calls, size);
    return stepCost(readings[0], readings[1], size);
  }

  async function figure(title, kind, size) {
    const sides = [() => cost(kind, size), () => cost(kind, size / 10)];
    return stepFigure({ title, limit: 1.5 }, ...(await alternate({ warmups: 1, samples: scaled(3) }, ...sides)));
  }

  const figures = [
    await figure('An item in an each of 10,000, against 1,000', 'each', 10_000),
    await figure('A round in a repeat of 1,000, against 100', 'repeat', 1000),
  ];
  await engine.close();
  return figures;
}
