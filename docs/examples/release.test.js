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
  - { id: test, run: npm test, timeoutMs: 10m, retryPolicy: { maxAttempts: 3, initialDelayMs: 1m } }
  - { id: notes, bodyKey: release.notes, outputKey: notes }
  - { id: review, after: [test, notes], ask: "Publish {{notes}}?", outputKey: answer }
  - { id: publish, after: review, run: npm publish }
  - { id: announce, after: publish, if: input.announce, run: ./announce.sh, continueOnFail: true }
`;

// This body is executed. The scripts and the gate are scripted, so nothing is published.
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
