// A chart repeats the transitions that it has recorded. Each must give what XState gives on a chart that has recorded none.
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TransitionCache } from '../../machines/chart/transition-cache.ts';
import { MachineStepper } from '../../machines/xstate-adapter.ts';
import { BlockHistory } from './block-history.ts';
import { randomHistory, Simulation, simulate } from './simulation.ts';

function spyOn(prototype, method) {
  const spy = vi.spyOn(prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

/** Until the test ends, every transition is also given to XState, and the two results must be the same. */
function compareWithXState() {
  const counts = { repeated: 0 };
  const { transition } = TransitionCache.prototype;
  const asked = spyOn(MachineStepper.prototype, 'transition');
  const textOf = ({ snapshot, requests }) =>
    JSON.stringify([snapshot, requests, snapshot._nodes.map(({ id }) => id), Object.keys(snapshot.context)]);
  spyOn(TransitionCache.prototype, 'transition').mockImplementation(function (stepper, from, event, key) {
    asked.mockClear();
    const result = transition.call(this, stepper, from, event, key);
    if (asked.mock.calls.length > 0) return result;
    counts.repeated++;
    expect(textOf(result)).toBe(textOf(stepper.transition(from, event)));
    return result;
  });
  return counts;
}

test('runs of one random graph that get different mail each move as XState would move them', () => {
  const counts = compareWithXState();
  const histories = fc.sample(randomHistory, { seed: 1, numRuns: 48 });
  for (const [index, history] of histories.slice(0, 40).entries()) {
    const { template } = simulate(history).run.identity;
    for (const { turns } of histories.slice(index, index + 8)) simulate({ template, turns });
  }
  expect(counts.repeated).toBeGreaterThan(500);
});

test('so do items, rounds, handlers and forks', () => {
  const counts = compareWithXState();
  for (let seed = 0; seed < 40; seed++) new BlockHistory(seed).play(40);
  expect(counts.repeated).toBeGreaterThan(100);
});

test('a chain asks XState only in its first run, and a fan-out with ever new orders is not all kept', () => {
  const asked = spyOn(MachineStepper.prototype, 'transition');
  const bodies = new Map([['test.body', {}]]);
  const ids = [...'abcdefghijkl'];
  const versionOf = (afterOf) => {
    const steps = ['first', ...ids].map((id, i, all) => ({
      id,
      bodyKey: 'test.body',
      after: i > 0 ? afterOf(all, i) : undefined,
    }));
    return new Simulation({ steps }, bodies).run.identity.template;
  };
  /** Completes the steps in this order, and says how often XState was asked. */
  const play = (template, order) => {
    asked.mockClear();
    const simulation = new Simulation(template, bodies);
    for (const step of ['first', ...order]) {
      const { call } = template.chart.instances(simulation.run.snapshot).find((each) => each.step.id === step).record;
      const result = { type: 'completed', completion: { step }, endsRun: false } as const;
      simulation.take({ reports: [{ type: 'ended', step, call, at: simulation.now, result }] });
    }
    expect(simulation.run.status).toBe('completed');
    return asked.mock.calls.length;
  };

  const chain = versionOf((all, i) => all[i - 1]);
  expect([play(chain, ids), play(chain, ids)]).toEqual([13, 0]);

  const fanOut = versionOf(() => 'first');
  expect([play(fanOut, ids), play(fanOut, ids)]).toEqual([13, 0]);
  const shuffled = fc.shuffledSubarray(ids, { minLength: ids.length });
  for (const order of fc.sample(fc.noBias(shuffled), { seed: 1, numRuns: 30 })) play(fanOut, order);
  expect(play(fanOut, ids)).toBeGreaterThan(8);
});
