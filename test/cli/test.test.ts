import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root, useCli } from './cli.ts';

const cli = useCli();

test('the generated suite of the example passes under node:test, which then exits', async () => {
  const { code, stdout } = await cli.launch(process.execPath, ['--test', join(root, 'docs/examples/release.test.js')])
    .ended;
  expect([code, stdout]).toEqual([0, expect.stringContaining('test times out')]);
});

test('runchart test reports the paths that fail and what no path covered', async () => {
  const file = cli.file('ci', [
    { id: 'good', script: 'test {{word}} = given' },
    { id: 'bad', after: 'good', script: 'exit 7' },
  ]);
  const { code, value } = await cli.json('test', file, '--execute', 'pipeline.bashScript', '-i', 'word=given');
  expect([code, value.uncovered]).toEqual([1, [{ kind: 'step', stepId: 'bad' }]]);
  expect(value.paths).toEqual([
    { description: 'every step succeeds', error: expect.stringMatching(/"bad" should be completed, and is failed.*7/) },
    { description: 'good fails', error: null },
    { description: 'bad fails', error: null },
  ]);
});
