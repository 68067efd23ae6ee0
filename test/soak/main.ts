import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { positiveNumber, wholeNumber } from '../chaos/flags.ts';
import { startPostgres } from '../support/postgres.ts';
import { prepareLoad } from './load.ts';
import { type Sample, startServer } from './server.ts';

const SAMPLES = 60;
/** The first third warms the server up. Memory is level if the last third exceeds the second by no more than this. */
const MAX_GROWTH_MB = { heapMb: 3, residentMb: 25 };
const MAX_IN_FLIGHT = 8;

const flags = new Command('npm run soak --')
  .description('Runs a server on PostgreSQL under a mixed load, and reports whether its memory is level.')
  .option('--minutes <number>', 'how long the load lasts', positiveNumber, 30)
  .option('--rate <number>', 'scenarios to begin each second', positiveNumber, 3)
  .option('--heap-mb <number>', "the server's heap", wholeNumber(64), 512)
  .parse()
  .opts();

const folder = mkdtempSync(join(tmpdir(), 'runchart-soak-'));
const postgres = await startPostgres();
const server = await startServer(folder, await postgres.createDatabase(), flags.heapMb);
const scenarios = Object.entries(await prepareLoad(server));
const inFlight = new Set<Promise<unknown>>();
const counts = { passed: 0, failed: 0 };
let isOver = false;

async function load() {
  for (let turn = 0; !isOver; turn++) {
    const [name, scenario] = scenarios[turn % scenarios.length];
    const playing = scenario()
      .then(
        () => counts.passed++,
        (error) => counts.failed++ < 20 && console.log(`FAILED ${name}: ${error.message}`),
      )
      .finally(() => inFlight.delete(playing));
    inFlight.add(playing);
    await sleep(1000 / flags.rate);
    if (inFlight.size >= MAX_IN_FLIGHT) await Promise.race(inFlight);
  }
  await Promise.all(inFlight);
}

const first = await server.sample();
const loading = load();
const samples: Sample[] = [];
const began = performance.now();
for (let count = 1; count <= SAMPLES; count++) {
  const minute = (count * flags.minutes) / SAMPLES;
  await sleep(Math.max(0, began + minute * 60_000 - performance.now()));
  const sample = await server.sample();
  samples.push(sample);
  const memory = `heap ${sample.heapMb.toFixed(1)} MB, resident ${sample.residentMb.toFixed(0)} MB`;
  console.log(`${minute.toFixed(1).padStart(5)} min: ${memory}, ${counts.passed} scenarios`);
}
isOver = true;
await loading;
server.kill();
await postgres.stop();

function medianOfThird(third: number, name: keyof Sample): number {
  const values = samples.slice((third * SAMPLES) / 3, ((third + 1) * SAMPLES) / 3).map((sample) => sample[name]);
  return values.sort((a, b) => a - b)[values.length >> 1];
}

let passed = counts.failed === 0;
for (const name of ['heapMb', 'residentMb'] as const) {
  const [middle, last] = [medianOfThird(1, name), medianOfThird(2, name)];
  const isLevel = last - middle <= MAX_GROWTH_MB[name];
  passed &&= isLevel;
  const title = name === 'heapMb' ? 'Heap after collection' : 'Resident memory';
  console.log(`${title}: ${middle.toFixed(1)} MB, then ${last.toFixed(1)} MB: ${isLevel ? 'level' : 'GROWING'}`);
}
const share = (samples[SAMPLES - 1].cpuSeconds - first.cpuSeconds) / (flags.minutes * 60);
console.log(`${counts.passed} scenarios passed and ${counts.failed} failed, on ${(share * 100).toFixed(0)}% of a core`);
if (passed) rmSync(folder, { recursive: true, maxRetries: 3 });
else console.log(`The server's log is in ${folder}`);
process.exitCode = passed ? 0 : 1;
