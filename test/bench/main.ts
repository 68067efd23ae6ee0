import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Command, Option } from 'commander';
import { execa } from 'execa';
import postgres from 'postgres';
import { positiveNumber, wholeNumber } from '../chaos/flags.ts';
import { startPostgres } from '../support/postgres.ts';
import { rounded } from './figures.js';
import { installPeers, loopbackOnly, namespaceProblem } from './peers.ts';
import { describeMachine, engineNames, type Figure, growthTable, type Measurement, speedTables } from './report.ts';
import { workloads } from './workloads.js';

const cases = readdirSync(join(import.meta.dirname, 'growth')).map((file) => basename(file, '.js'));

const flags = new Command('npm run bench --')
  .description('Measures Runchart beside its peers, and how its costs grow. Naming workloads or cases runs only those.')
  .addOption(new Option('--workloads [names...]', 'the workloads to compare').choices(Object.keys(workloads)))
  .addOption(new Option('--cases [names...]', 'the growth cases to measure').choices(cases))
  .addOption(new Option('--engines <names...>', 'the engines to compare').choices(Object.keys(engineNames)))
  .option('--rounds <count>', 'how often each workload is measured on each engine', wholeNumber(1), 3)
  .option('--scale <factor>', 'multiplies the numbers of runs and samples', positiveNumber, 1)
  .option('--cpu-prof <folder>', "runs Runchart's processes under `node --cpu-prof`, and leaves the profiles there")
  .addHelpText(
    'after',
    `
Examples:
  npm run bench -- --workloads                  all the workloads, and no growth case
  npm run bench -- --cases long-chain help      two growth cases
  npm run bench -- --workloads fanout --engines runchart --rounds 1 --cpu-prof profiles`,
  )
  .parse()
  .opts();

function chosen(flag: string[] | true | undefined, all: string[]) {
  if (flag === true || !(flags.workloads || flags.cases)) return all;
  return [...new Set(flag)];
}

const chosenWorkloads = chosen(flags.workloads, Object.keys(workloads));
let engines = Object.keys(engineNames).filter((engine) => flags.engines?.includes(engine) ?? true);
const notes: string[] = [];
if (flags.scale !== 1) notes.push(`The scale is ${flags.scale}. The targets and limits are meant for scale 1.`);
if (flags.cpuProf) notes.push(`Runchart ran under the profiler, which slows it. The profiles are in ${flags.cpuProf}.`);

if (chosenWorkloads.length > 0) {
  const problem = engines.includes('restate') && (await namespaceProblem());
  if (problem) {
    notes.push(`Restate was left out: it needs a Linux network namespace to keep it on loopback (${problem}).`);
    engines = engines.filter((engine) => engine !== 'restate');
  }
  if (engines.some((engine) => engine !== 'runchart')) await installPeers();
}

const server = await startPostgres({ fsync: true });
const admin = postgres(server.url, { max: 1, idle_timeout: 1 });

/** One engine's workloads or one growth case, in a process and on databases of its own. */
async function measure(subject: string, names: string[], databases: number) {
  const name = names.join('-');
  const urls: string[] = [];
  while (urls.length < databases) urls.push(await server.createDatabase());
  const profiled = flags.cpuProf && (subject === 'runchart' || subject === 'growth');
  const [program, ...args] = [
    ...(subject === 'restate' ? loopbackOnly : []),
    process.execPath,
    '--expose-gc',
    ...(subject === 'dbos' ? ['--no-deprecation'] : []),
    ...(profiled ? ['--cpu-prof', `--cpu-prof-dir=${flags.cpuProf}`, `--cpu-prof-name=${name}.cpuprofile`] : []),
    ...[
      join(import.meta.dirname, 'measure.js'),
      subject,
      ...names,
      `--scale=${flags.scale}`,
      `--server-pid=${server.pid}`,
    ],
    ...urls.map((url) => `--database-url=${url}`),
  ];
  const { stdout, failed } = await execa(program, args, { stderr: 'inherit', lines: true, reject: false });
  // A database that stayed would be vacuumed and written out during the next measurement.
  for (const url of urls) await admin`drop database ${admin(new URL(url).pathname.slice(1))} with (force)`;
  if (failed) throw new Error(`Measuring ${name} (${subject}) failed with the error above`);
  return JSON.parse(stdout.at(-1));
}

async function compareEngines() {
  const measurements: Measurement[] = [];
  for (let round = 1; round <= flags.rounds; round++) {
    // Each round has another engine go first.
    for (const engine of engines.map((_, place) => engines[(place + round - 1) % engines.length])) {
      const able = chosenWorkloads.filter((workload) => engine === 'runchart' || engine in workloads[workload].targets);
      if (able.length === 0) continue;
      for (const { workload, value, ...details } of await measure(engine, able, engine === 'restate' ? 0 : 1)) {
        measurements.push({ workload, engine, value });
        const more = Object.entries<number>(details).map(([name, figure]) => `${name} ${rounded(figure)}`);
        const { unit } = workloads[workload];
        console.error(`Round ${round}, ${workload}, ${engine}: ${rounded(value)} ${unit} (${more.join(', ')})`);
      }
    }
  }
  return measurements;
}

async function measureGrowth() {
  const figures: Figure[] = [];
  for (const name of chosen(flags.cases, cases)) {
    console.error(`Measuring ${name}`);
    const { databases = 1 } = await import(`./growth/${name}.js`);
    try {
      figures.push(...(await measure('growth', [name], databases)));
    } catch (error) {
      // The other cases do not depend on this one, and take minutes to repeat.
      console.log(error.message);
      process.exitCode = 1;
    }
  }
  return figures;
}

try {
  const [{ server_version: version }] = await admin`show server_version`;
  console.log([describeMachine(version), ...notes].join('\n'));
  console.log(speedTables(await compareEngines()));
  console.log(growthTable(await measureGrowth()));
} finally {
  await admin.end();
  await server.stop();
}
