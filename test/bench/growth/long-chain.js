import { stepFigure } from '../figures.js';
import { openEngine } from '../pipelines.js';
import { timedChains } from '../timed-chain.js';
import { alternate } from '../timing.js';

export async function measure({ home, databaseUrl, scaled }) {
  const chains = timedChains();
  const templates = [
    { id: 'long', steps: chains.steps(1500) },
    { id: 'short', steps: chains.steps(10) },
  ];
  const engine = await openEngine({ home, databaseUrl, templates, bodies: chains.bodies });
  const costs = await alternate(
    { warmups: 1, samples: scaled(3) },
    () => chains.cost(engine, 'long', { length: 1500 }),
    () => chains.cost(engine, 'short', { length: 10, runs: 50 }),
  );
  await engine.close();
  return [stepFigure({ title: 'A step in a chain of 1,500, against a chain of 10', limit: 1.5 }, ...costs)];
}
