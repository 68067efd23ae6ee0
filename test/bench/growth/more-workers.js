import assert from 'node:assert/strict';
import { rounded } from '../figures.js';
import { runToEnd } from '../pipelines.js';
import { closedLoop, elapsedMs } from '../timing.js';
import { withCluster } from '../workers.js';

const CONCURRENCY = 2;
const templates = [{ id: 'second', steps: [{ id: 'a', runsOn: 'bench', run: 'sleep 1; echo ok', outputKey: 'said' }] }];

export function measure({ home, databaseUrl, scaled }) {
  return withCluster({ home, databaseUrl, templates }, async ({ engine, startWorker }) => {
    const add = (name) => startWorker(name, ['--queue', 'bench', '--concurrency', String(CONCURRENCY)]);
    const step = async () => assert.equal((await runToEnd(engine, 'second')).state.said, 'ok');
    /** Every slot executes the same number of steps, and twice as many runs as slots are in flight. */
    const stepsPerSecond = async (workers) => {
      const slots = workers * CONCURRENCY;
      await closedLoop(slots, slots, step);
      const total = slots * scaled(10);
      return (total / (await elapsedMs(() => closedLoop(total, 2 * slots, step)))) * 1000;
    };
    await add('first');
    const one = await stepsPerSecond(1);
    await Promise.all(['second', 'third', 'fourth'].map(add));
    const four = await stepsPerSecond(4);
    const detail = `${rounded(four)} against ${rounded(one)} steps/s, so four finish ${rounded(four / one)} times as many`;
    // A figure has an upper limit, so this is the time that four workers need, of that which one needs.
    const title = 'The time of one-second steps on four workers, against one';
    return [{ title, value: one / four, unit: '×', limit: Number((1 / 3.5).toFixed(3)), detail }];
  });
}
