// A test suite that is generated from a template. Run it with `node --test release.test.js`.
// Under vitest, import `test` from there instead.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { StepResult } from 'runchart';
import { testPaths } from 'runchart/testing';

const template = `
id: release
inputs:
  - { key: version, required: true }
  - { key: announce, type: boolean, defaultValue: true }
steps:
  - { id: test, script: npm test, timeoutMs: 600000, retryPolicy: { maxAttempts: 3, initialDelayMs: 60000 } }
  - { id: notes, bodyKey: release.notes, outputKey: notes }
  - { id: review, after: [test, notes], bodyKey: human.gate, prompt: "Publish {{notes}}?", outputKey: answer }
  - { id: decide, after: review, bodyKey: pipeline.condition, extras: { switchKey: answer, cases: [approved, rejected] } }
  - { id: publish, after: decide, route: approved, script: npm publish }
  - id: announce
    after: publish
    script: ./announce.sh
    continueOnFail: true
    extras: { runWhen: { key: announce, in: [true] } }
`;

// This body is executed. The scripts, the gate and the condition are scripted, so nothing is published.
const bodies = {
  'release.notes': ({ render }) => StepResult.ok({ mutatedState: { notes: render('Release {{version}}') } }),
};

for (const path of testPaths(template, { bodies, input: { version: '1.4.0' } })) {
  test(path.description, async () => {
    const { state, steps } = await path.run();
    // `run` has checked every step. What follows are this pipeline's own promises.
    if (steps.find(({ id }) => id === 'publish').attempts > 0) {
      assert.equal(state.answer.decision, 'approved');
      assert.equal(state.notes, 'Release 1.4.0');
    }
  });
}
