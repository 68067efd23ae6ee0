// The benchmark's templates and bodies, on the built package's public interface.
import assert from 'node:assert/strict';
import { createEngine, StepResult } from '../../dist/api/index.js';
import { stepBody } from './workloads.js';

/** The ordinary step: it puts `{ok: true, i}` under its own key. */
export async function numberedBody({ config }) {
  return StepResult.ok({ mutatedState: { [config.outputKey]: await stepBody(config.extras.i) } });
}

export function numberedStep(i, after, bodyKey = 'bench.step') {
  return { id: `s${i}`, after, bodyKey, outputKey: `r${i}`, extras: { i } };
}

/** What the first `count` numbered steps left in a run's state. */
export function resultsOf(run, count) {
  return Array.from({ length: count }, (_, i) => run.state[`r${i}`]);
}

export function chainSteps(length) {
  return Array.from({ length }, (_, i) => numberedStep(i, i === 0 ? undefined : `s${i - 1}`));
}

export const waitingTemplate = {
  id: 'waiting',
  steps: [{ id: 'wait', bodyKey: 'flow.waitForEvent', outputKey: 'received', extras: { eventType: 'wake' } }],
};

/** An engine with the default settings, but for `options`. */
export async function openEngine({ templates, bodies, ...options }) {
  const engine = await createEngine({ ...options, bodies: { 'bench.step': numberedBody, ...bodies } });
  for (const template of templates) await engine.putTemplate(template);
  return engine;
}

export async function completion(engine, id) {
  const run = await engine.wait(id);
  assert.equal(run.status, 'completed', run.error ?? undefined);
  return run;
}

export async function runToEnd(engine, templateId, input) {
  return completion(engine, (await engine.start(templateId, { input })).id);
}
