import fc from 'fast-check';
import { defineBody, StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { stepOf, until, useEngine } from '../support/index.ts';
import { type Ending, Planner } from '../support/planner.ts';
import { randomGraph, routeKeys, templateOf } from '../support/random-graph.ts';

// For a longer search: RUNCHART_TEST_SEED=7 RUNCHART_TEST_SCALE=20 npx vitest run planner
const seed = Number(process.env.RUNCHART_TEST_SEED ?? 1);
const scale = Number(process.env.RUNCHART_TEST_SCALE ?? 1);
const timeout = 120_000 * scale;

/** The bodies that are executing, each with the function that ends it. */
const held = new Map<string, (ending: Ending) => void>();

function resultOf(stepId: string, ending: Ending) {
  const writes = { mutatedState: { [stepId]: 'done' } };
  if (ending.type === 'failed') return StepResult.failed('as planned');
  return ending.type === 'route' ? StepResult.route(ending.route, writes) : StepResult[ending.type](writes);
}

const host = useEngine({
  bodies: {
    'test.held': ({ runId, stepId, signal }) =>
      new Promise((resolve) => {
        const key = `${runId} ${stepId}`;
        held.set(key, (ending) => {
          held.delete(key);
          resolve(resultOf(stepId, ending));
        });
        signal.addEventListener('abort', () => held.delete(key));
      }),
    'test.waiting': defineBody({
      run: ({ stepId }) => StepResult.suspendUntilEvent(stepId),
      resume: ({ stepId }, { event }) => resultOf(stepId, event.data),
    }),
  },
});

/** Steps execute until the test ends them, so the run stays in memory. */
const executing = {
  bodyKey: 'test.held',
  async settle(runId, planner) {
    const expected = planner.open.map(({ id }) => `${runId} ${id}`).sort();
    const actual = () => [...held.keys()].filter((key) => key.startsWith(runId)).sort();
    await expect.poll(actual, { interval: 1, timeout: 5000 }).toEqual(expected);
  },
  async finish(runId, endings) {
    for (const [{ id }, ending] of endings) held.get(`${runId} ${id}`)(ending);
    await until(async () => {
      const run = await host.ws.getRun(runId);
      return endings.every(([{ id }]) => stepOf(run, id).status !== 'running');
    });
  },
};

/** Steps wait for an event, so the run leaves memory and is restored from the database each time. */
const waiting = {
  bodyKey: 'test.waiting',
  settle: (runId) => host.idle(runId),
  async finish(runId, endings) {
    for (const [{ id }, ending] of endings) await host.ws.send(runId, { type: id, data: ending });
    await host.idle(runId);
  },
};

function endingOf(step, drawn: number): Ending {
  if (drawn % (step.continueOnFail ? 2 : 12) === 1) return { type: 'failed' };
  if (step.kind === 'router') return { type: 'route', route: routeKeys[Math.floor(drawn / 12) % routeKeys.length] };
  return { type: drawn % 50 === 49 ? 'terminal' : 'ok' };
}

async function compare(runId, planner, story) {
  const run = await host.ws.getRun(runId);
  const plain = (status) => (status === 'running' || status === 'suspended' ? 'open' : status);
  const steps = Object.fromEntries(run.steps.map(({ id, status }) => [id, plain(status)]));
  for (const id of planner.doomedTerminals) if (steps[id] === 'pending') steps[id] = 'skipped';
  expect({ run: plain(run.status), steps }, story.join(', ')).toEqual({
    run: planner.runStatus,
    steps: planner.statuses,
  });
  const written = Object.keys(run.state).filter((key) => key !== '_stepErrors');
  expect(written.sort(), story.join(', ')).toEqual(planner.completedBodies.sort());
}

async function play(graph, draws: number[], driver, { together = false, afterEvent = async () => {} } = {}) {
  let drawCount = 0;
  const draw = () => draws[drawCount++ % draws.length];
  const planner = new Planner(graph.steps, graph.entryId);
  const runId = await host.start(templateOf(graph, driver.bodyKey));
  const story = ['start'];

  try {
    for (let retries = 0; ; ) {
      await afterEvent();
      await compare(runId, planner, story);
      await driver.settle(runId, planner);
      if (planner.runStatus === 'completed') return;

      if (planner.runStatus !== 'open') {
        if (++retries > 3) return;
        story.push('retry');
        planner.retry();
        await host.ws.retry(runId);
        // A retried run passes through its template's queue, so its steps open in a later commit.
        await until(async () => {
          const { steps, finishedAt } = await host.ws.getRun(runId);
          return finishedAt || steps.some(({ status }) => status === 'running' || status === 'suspended');
        });
      } else if (draw() % 20 === 19) {
        story.push('cancel');
        planner.cancel();
        await host.ws.cancel(runId);
      } else {
        const first = planner.open[draw() % planner.open.length];
        const chosen = planner.open.filter((step) => step === first || (together && draw() % 3 > 0));
        const endings = chosen.map((step) => [step, endingOf(step, together ? harmless(step, draw()) : draw())]);
        for (const [step, ending] of endings) {
          story.push(`${step.id} ${ending.route ?? ending.type}`);
          planner.finish(step, ending);
        }
        await driver.finish(runId, endings);
      }
    }
  } finally {
    // A run that disagreed is still open, and would hold worker slots while the case shrinks.
    await host.ws.cancel(runId).catch(() => {});
  }
}

/** A number that does not draw an ending which ends the run. */
const harmless = (step, drawn: number) => (step.continueOnFail && drawn % 50 !== 49 ? drawn : drawn * 2);

function check(numRuns: number, graphArbitrary, property) {
  const draws = fc.array(fc.noBias(fc.nat(9999)), { minLength: 61, maxLength: 61 });
  const parameters = { seed, numRuns: numRuns * scale, interruptAfterTimeLimit: timeout - 20_000 };
  return fc.assert(fc.asyncProperty(fc.noBias(graphArbitrary), fc.noShrink(draws), property), {
    ...parameters,
    markInterruptAsFailure: true,
  });
}

test('agrees with the planner after every result', { timeout }, () =>
  check(60, randomGraph, (graph, draws) => play(graph, draws, executing)),
);

test('agrees with the planner when the run is restored for every event', { timeout }, () =>
  check(80, randomGraph, (graph, draws) => play(graph, draws, waiting)),
);

test('agrees with the planner when results arrive together', { timeout }, () => {
  // Without terminals and runWhen, the order within a batch cannot matter.
  const orderless = randomGraph.map((graph) => ({
    ...graph,
    steps: graph.steps.map(({ runWhen, ...step }) => (step.kind === 'terminal' ? { ...step, kind: 'listen' } : step)),
  }));
  return check(40, orderless, (graph, draws) => play(graph, draws, executing, { together: true }));
});

test('agrees with the planner when the engine restarts after every event', { timeout }, () => {
  const busy = randomGraph.filter((graph) => new Planner(graph.steps, graph.entryId).open.length > 1);
  return check(2, busy, (graph, draws) => play(graph, draws, waiting, { afterEvent: () => host.restart() }));
});
