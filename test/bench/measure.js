// Measures one engine's workloads in order, or one growth case, and prints the results as a line of JSON.
//
//   node test/bench/measure.js runchart chain latency --database-url <an empty database>
//   node --expose-gc test/bench/measure.js growth long-chain --database-url <an empty database>
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { workloads } from './workloads.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'database-url': { type: 'string', multiple: true, default: [] },
    'server-pid': { type: 'string' },
    scale: { type: 'string', default: '1' },
  },
});
const [subject, ...names] = positionals;
const home = mkdtempSync(join(tmpdir(), 'runchart-bench-'));
process.on('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));

const setting = {
  home,
  databaseUrl: values['database-url'][0],
  databaseUrls: values['database-url'],
  serverPid: values['server-pid'],
  scaled: (count) => Math.ceil(count * Number(values.scale)),
};

async function measureWorkloads() {
  const { open } = await import(`./engines/${subject}.js`);
  const engine = await open(setting);
  const results = [];
  for (const name of names) results.push({ workload: name, ...(await workloads[name].measure(engine, setting)) });
  await engine.close();
  return results;
}

async function measureGrowth() {
  const { measure } = await import(`./growth/${names[0]}.js`);
  return measure(setting);
}

const result = await (subject === 'growth' ? measureGrowth() : measureWorkloads());
// The peers leave sockets open, which would keep the process alive.
process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit(0));
