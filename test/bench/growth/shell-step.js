import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { ratioFigure } from '../figures.js';
import { openEngine, resultsOf, runToEnd } from '../pipelines.js';
import { alternate, closedLoop, elapsedMs } from '../timing.js';

const LENGTH = 30;
const SCRIPT = 'echo ok';

export async function measure({ home, databaseUrl, scaled }) {
  const steps = Array.from({ length: LENGTH }, (_, i) => ({
    id: `s${i}`,
    after: i === 0 ? undefined : `s${i - 1}`,
    script: SCRIPT,
    outputKey: `r${i}`,
  }));
  const engine = await openEngine({ home, databaseUrl, templates: [{ id: 'shell', steps }] });

  const asSteps = async () =>
    assert.deepEqual(resultsOf(await runToEnd(engine, 'shell'), LENGTH), Array(LENGTH).fill('ok'));
  // Bash takes Node's pipes for a remote login, and without `--norc` would spend its time on the user's .bashrc.
  const spawn = async () => assert.equal((await promisify(execFile)('bash', ['--norc', '-c', SCRIPT])).stdout, 'ok\n');
  const times = await alternate(
    { warmups: 2, samples: scaled(9) },
    async () => (await elapsedMs(asSteps)) / LENGTH,
    async () => (await elapsedMs(() => closedLoop(LENGTH, 1, spawn))) / LENGTH,
  );
  await engine.close();
  return [ratioFigure({ title: 'A shell step with its commit, against a bare spawn of bash', limit: 1.3 }, ...times)];
}
