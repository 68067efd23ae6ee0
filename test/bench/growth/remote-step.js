import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { ratioFigure, rounded } from '../figures.js';
import { chainSteps, resultsOf, runToEnd } from '../pipelines.js';
import { alternate, closedLoop, elapsedMs, median } from '../timing.js';
import { programs, withCluster } from '../workers.js';

const LENGTH = 20;
const IN_FLIGHT = 16;
const BODIES = `export default {
  'bench.step': ({ config }) => ({ type: 'ok', mutatedState: { [config.outputKey]: { ok: true, i: config.extras.i } } }),
};`;

const templates = [
  { id: 'local', steps: chainSteps(LENGTH) },
  { id: 'remote', steps: chainSteps(LENGTH).map((step) => ({ ...step, runsOn: 'bench' })) },
];

/** Reads the CPU time of a process from Linux, which counts it in hundredths of a second. */
function cpuMsOf(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) * 10;
}

export function measure({ home, databaseUrl, scaled }) {
  return withCluster({ home, databaseUrl, templates }, async ({ engine, temporal, startWorker, track }) => {
    mkdirSync(join(home, 'worker'));
    writeFileSync(join(home, 'worker/runchart.yaml'), 'bodies: [bodies.mjs]');
    writeFileSync(join(home, 'worker/bodies.mjs'), BODIES);
    const worker = await startWorker('worker', ['--queue', 'bench', '--concurrency', String(IN_FLIGHT)]);
    const script = join(import.meta.dirname, '../bare-activity.js');
    await track(new programs.Program(process.execPath, [script, temporal.address], home)).prints(/Ready/);
    const client = new Client({ connection: await Connection.connect({ address: temporal.address }) });

    const expected = Array.from({ length: LENGTH }, (_, i) => ({ ok: true, i }));
    const chain = async (id) => assert.deepEqual(resultsOf(await runToEnd(engine, id), LENGTH), expected);
    const activity = async (i) => {
      const options = { id: randomUUID(), args: [i], taskQueue: 'bare', startToCloseTimeout: '1 minute' };
      assert.deepEqual(await client.activity.execute('step', options), expected[i]);
    };
    const perStep = (work) => async () => (await elapsedMs(work)) / LENGTH;
    const [remote, local, bare] = await alternate(
      { warmups: 3, samples: scaled(9) },
      perStep(() => chain('remote')),
      perStep(() => chain('local')),
      perStep(() => closedLoop(LENGTH, 1, activity)),
    );

    const pids = { server: process.pid, worker: worker.child.pid, Temporal: temporal.pid() };
    const before = Object.values(pids).map(cpuMsOf);
    const steps = scaled(48) * LENGTH;
    const ms = await elapsedMs(() => closedLoop(steps / LENGTH, IN_FLIGHT, () => chain('remote')));
    const costs = Object.entries(pids).map(
      ([name, pid], i) => `${name} ${rounded((cpuMsOf(pid) - before[i]) / steps)}`,
    );

    const figure = ratioFigure(
      { title: 'A step on a worker, against a bare Temporal activity', limit: 1.5 },
      remote,
      bare,
    );
    const loaded = `${rounded((steps / ms) * 1000)} steps/s with ${IN_FLIGHT} in flight; ms of CPU a step: ${costs.join(', ')}`;
    return [{ ...figure, detail: `${figure.detail}, and ${rounded(median(local))} ms on the node; ${loaded}` }];
  });
}
