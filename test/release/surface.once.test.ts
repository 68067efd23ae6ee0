import { readFileSync, writeFileSync } from 'node:fs';
import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { step, useEngine } from '../support/index.ts';
import { surfaceOf } from './surface.ts';

const host = useEngine();
const file = new URL('surface.txt', import.meta.url);

test('every public name is still there, and none was added by accident', async () => {
  let context: object;
  await host.run([
    step('look', (ctx) => {
      context = ctx;
      return StepResult.ok();
    }),
  ]);
  const openApi = (await (await serveApi(host)).get('/openapi.json')).body;
  const current = surfaceOf({ engine: host.engine, context, openApi });
  const promised = readFileSync(file, 'utf8').split(/\r?\n/).filter(Boolean);

  const removed = promised.filter((line) => !current.includes(line));
  expect(removed, 'Programs depend on these. Bring them back').toEqual([]);
  if (process.env.RUNCHART_TEST_PROMISE === '1') return writeFileSync(file, `${current.join('\n')}\n`);
  const added = current.filter((line) => !promised.includes(line));
  expect(added, 'To promise these for good, run this test with RUNCHART_TEST_PROMISE=1').toEqual([]);
});
