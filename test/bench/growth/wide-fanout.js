// A branch is two steps, `hold` and `pass`. The call of `pass` proves that `hold` was committed, and only then is the
// next branch let go. So the branches end in separate commits, with no pauses or polling in the measured time.
import { reading, stepCost, stepFigure } from '../figures.js';
import { numberedBody, numberedStep, openEngine, resultsOf, runToEnd } from '../pipelines.js';
import { alternate } from '../timing.js';
import { verify } from '../workloads.js';

function fanout(width) {
  const holds = Array.from({ length: width }, (_, i) => numberedStep(i, undefined, 'bench.hold'));
  const passes = holds.map((hold, i) => numberedStep(width + i, hold.id, 'bench.pass'));
  const sources = passes.map((pass) => pass.id);
  return { id: `fanout${width}`, steps: [...holds, ...passes, numberedStep(2 * width, sources, 'bench.join')] };
}

export async function measure({ home, databaseUrl, scaled }) {
  let current;
  const bodies = {
    async 'bench.hold'(ctx) {
      await new Promise((release) => {
        if (current.held.push(release) < current.width) return;
        current.from = reading();
        current.held.shift()();
      });
      return numberedBody(ctx);
    },
    'bench.pass'(ctx) {
      current.held.shift()?.();
      return numberedBody(ctx);
    },
    'bench.join'(ctx) {
      current.to = reading();
      return numberedBody(ctx);
    },
  };
  const engine = await openEngine({
    home,
    databaseUrl,
    bodies,
    templates: [fanout(200), fanout(20)],
    concurrency: 256,
  });

  async function cost(width) {
    current = { width, held: [] };
    verify(resultsOf(await runToEnd(engine, `fanout${width}`), 2 * width + 1), 2 * width + 1);
    return stepCost(current.from, current.to, 2 * width);
  }

  const costs = await alternate(
    { warmups: 2, samples: scaled(7) },
    () => cost(200),
    () => cost(20),
  );
  await engine.close();
  return [stepFigure({ title: 'A step in a fan-out of 200 that ends one by one, against 20', limit: 3 }, ...costs)];
}
