import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freshFolder, useEngine } from '../support/index.ts';

const host = useEngine();

/** Starts a call whose children note their `key`, and fail while a file of that name is missing. */
async function startCall(key: string, extras: object, allowed: string[]) {
  const cwd = freshFolder();
  const allow = (name: string) => writeFileSync(join(cwd, name), '');
  allowed.forEach(allow);
  const run = `printf %s {{${key}}} >>calls; test -e {{${key}}}; echo {{seen?}}{{${key}}}`;
  const templateId = await host.save({ cwd, steps: [{ id: 's', run, outputKey: 'seen' }] });
  const call = {
    id: 'call',
    bodyKey: 'flow.callPipeline',
    outputKey: 'out',
    extras: { templateId, resultKey: 'seen', ...extras },
  };
  const { id } = await host.run([call], { input: { list: ['a', 'b', 'c', 'd'] } });
  return {
    calls: () => readFileSync(join(cwd, 'calls'), 'utf8'),
    async retry(...names: string[]) {
      names.forEach(allow);
      await host.ws.retry(id);
      return host.ws.wait(id);
    },
  };
}

test('retries keep the items that completed, in their order', async () => {
  const { calls, retry } = await startCall('item', { iterableKey: 'list', concurrency: 1 }, ['a', 'd']);
  expect((await retry('b')).status).toBe('failed');
  expect((await retry('c')).state.out).toEqual(['a', 'b', 'c', 'd']);
  expect(calls()).toBe('abbccd');
});

test('a retry repeats only the round that failed, and gives a loop that ran out more rounds', async () => {
  const until = { type: 'comparison', left: 'round', op: 'equals', right: 3 };
  const { calls, retry } = await startCall('round', { until, maxRounds: 2 }, ['1', '3']);
  expect((await retry('2')).error).toContain('limit of 2 rounds');
  expect((await retry()).state.out).toBe('123');
  expect(calls()).toBe('1223');
});
