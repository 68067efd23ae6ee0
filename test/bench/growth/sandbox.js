import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { rounded } from '../figures.js';
import { openEngine, resultsOf, runToEnd } from '../pipelines.js';
import { alternate, closedLoop, elapsedMs, median } from '../timing.js';

const LENGTH = 10;
const SCRIPT = 'echo ok';
const SETTINGS = { plain: false, closed: true, listed: { network: ['localhost:1'] } };

export async function measure({ home, databaseUrl, scaled }) {
  const steps = Array.from({ length: LENGTH }, (_, i) => ({
    id: `s${i}`,
    after: i === 0 ? undefined : `s${i - 1}`,
    run: SCRIPT,
    outputKey: `r${i}`,
  }));
  const templates = Object.entries(SETTINGS).map(([id, sandbox]) => ({ id, sandbox, steps }));
  const engine = await openEngine({ home, databaseUrl, templates });

  const asSteps = async (id) =>
    assert.deepEqual(resultsOf(await runToEnd(engine, id), LENGTH), Array(LENGTH).fill('ok'));
  const spawn = async () => assert.equal((await promisify(execFile)('bash', ['--norc', '-c', SCRIPT])).stdout, 'ok\n');
  const times = await alternate(
    { warmups: 2, samples: scaled(9) },
    () => elapsedMs(() => closedLoop(LENGTH, 1, spawn)),
    ...templates.map(
      ({ id }) =>
        () =>
          elapsedMs(() => asSteps(id)),
    ),
  );
  await engine.close();

  const [bare, plain, closed, listed] = times.map((samples) => median(samples) / LENGTH);
  const added = (title, ms, limit) => ({
    ...{ title, limit, value: (ms - plain) / bare, unit: '×' },
    detail: `${rounded(ms - plain)} ms against ${rounded(bare)} ms`,
  });
  return [
    added('What a sandbox adds to a step, against a bare spawn of bash', closed, 5),
    added('The same with a list of hosts, whose proxy starts Node', listed, 30),
  ];
}
