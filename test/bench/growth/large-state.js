import assert from 'node:assert/strict';
import { StepResult } from '../../../dist/api/index.js';
import { stepFigure } from '../figures.js';
import { openEngine } from '../pipelines.js';
import { timedChains } from '../timed-chain.js';
import { alternate } from '../timing.js';

// Long enough that work done once in many steps, such as a checkpoint, is counted.
const LENGTH = 300;

/** Many small objects, which cost more to copy or walk than one long string would. */
function largeBag() {
  const rows = () => Array.from({ length: 100 }, (_, id) => ({ id, text: 'x'.repeat(86) }));
  const bag = Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`rows${i}`, rows()]));
  assert.ok(JSON.stringify(bag).length >= 2 ** 20);
  return bag;
}

export async function measure({ home, databaseUrl, scaled }) {
  const chains = timedChains();
  const bags = { large: largeBag(), empty: {} };
  const bodies = {
    ...chains.bodies,
    'bench.fill': (ctx) => StepResult.ok({ mutatedState: bags[ctx.template.id] }),
  };
  const [first, ...rest] = chains.steps(LENGTH);
  const steps = [{ id: 'fill', bodyKey: 'bench.fill' }, { ...first, after: 'fill' }, ...rest];
  const engine = await openEngine({
    home,
    databaseUrl,
    bodies,
    templates: Object.keys(bags).map((id) => ({ id, steps })),
  });
  const costs = await alternate(
    { warmups: 1, samples: scaled(5) },
    () => chains.cost(engine, 'large', { length: LENGTH }),
    () => chains.cost(engine, 'empty', { length: LENGTH }),
  );
  await engine.close();
  return [stepFigure({ title: 'A step with a 1 MB state bag, against an empty one', limit: 1.5 }, ...costs)];
}
