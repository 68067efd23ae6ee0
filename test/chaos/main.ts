import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { serverUser, startPostgres } from '../support/postgres.ts';
import { canMountSmallDisk, mountSmallDisk, noSmallDisk } from '../support/small-disk.ts';
import { findTemporal, noTemporal } from '../workers/programs.ts';
import { check } from './checker.ts';
import { wholeNumber } from './flags.ts';
import { type PhaseOptions, runPhase } from './phase.ts';
import { seeded } from './random.ts';
import { checkWorkers } from './workers/checker.ts';
import { runWorkersPhase } from './workers/phase.ts';

const EXAMPLES_SHOWN = 5;
/** The embedded phase has one run and one fault for this many on PostgreSQL. */
const EMBEDDED_SHARE = 50;

const command = new Command('npm run chaos --')
  .description(
    'Breaks nodes, their connections, their clocks, their database and their workers under load, then checks what the bodies really did.',
  )
  .option('--seed <number>', 'decides the runs and the faults, though not the timing', wholeNumber(0), 1)
  .option('--runs <count>', 'runs to start on PostgreSQL, and more if a fault finds no work', wholeNumber(1), 400)
  .option('--faults <count>', 'faults to cause on PostgreSQL, and as many with workers', wholeNumber(1), 200)
  .option('--nodes <count>', 'nodes that share PostgreSQL', wholeNumber(1), 3)
  .option('--lease-ms <ms>', "the nodes' lease", wholeNumber(100), 1200)
  .addOption(new Option('--only <phase>', 'runs one of the phases').choices(['postgres', 'embedded', 'workers']))
  .option('--build <folder>', 'the built package to test, such as a patched copy beside dist', 'dist')
  .option('--keep', 'keeps the logs and the evidence, as a failure does')
  .addHelpText('after', '\nA short round:\n  npm run chaos -- --runs 60 --faults 20');
const flags = command.parse().opts();

const build = resolve(flags.build);
if (!existsSync(join(build, 'api/index.js'))) command.error(`${build} is not a build: it has no api/index.js`);
const runsPhase = (name: string) => (flags.only ?? name) === name;
const hasTemporal = findTemporal() !== undefined;
if (runsPhase('workers') && !hasTemporal) {
  if (flags.only || process.env.RUNCHART_TEST_REQUIRE_WORKERS === '1')
    command.error(`The phase with workers is required, but ${noTemporal}`);
  console.warn(`Left out: the phase with workers. ${noTemporal}`);
}
const folder = mkdtempSync(join(tmpdir(), 'runchart-chaos-'));
// Ending this way runs the exit handlers, which end the nodes.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

async function passes(name: string, size: Pick<PhaseOptions, 'server' | 'disk' | 'nodes' | 'runs' | 'faults'>) {
  console.log(`\nPhase ${name}, seed ${flags.seed}: ${size.faults} faults over ${size.runs} runs`);
  const random = seeded(`${flags.seed}/${name}`);
  const evidence = await runPhase({ ...size, build, random, leaseMs: flags.leaseMs, folder: join(folder, name) });
  writeFileSync(join(folder, name, 'evidence.json'), JSON.stringify(evidence));
  return report(check(evidence));
}

async function passesWithWorkers() {
  console.log(`\nPhase workers, seed ${flags.seed}: ${flags.faults} faults`);
  const server = await startPostgres();
  const options = { build, server, faults: flags.faults, random: seeded(`${flags.seed}/workers`) };
  const evidence = await runWorkersPhase({ ...options, folder: join(folder, 'workers') }).finally(() => server.stop());
  writeFileSync(join(folder, 'workers', 'evidence.json'), JSON.stringify(evidence));
  return report(checkWorkers(evidence));
}

/** Prints a checker's findings, and says whether every promise was kept. */
function report({ violations, figures }: { violations: Record<string, string[]>; figures: object }) {
  for (const [title, figure] of Object.entries(figures)) console.log(`  ${title}: ${figure}`);
  for (const [promise, found] of Object.entries(violations)) {
    console.log(found.length === 0 ? `  ok      ${promise}` : `  FAILED  ${promise} (${found.length})`);
    for (const violation of found.slice(0, EXAMPLES_SHOWN)) console.log(`            ${violation}`);
  }
  return Object.values(violations).flat().length === 0;
}

const hasDisks = canMountSmallDisk();
if (!hasDisks) console.warn(`Left out: filling a small disk. ${noSmallDisk}`);
const mountDisk = (runs: number, owner?: { uid: number; gid: number }) =>
  hasDisks ? mountSmallDisk(200 + Math.ceil(runs / 25), owner) : undefined;

const verdicts: boolean[] = [];
if (runsPhase('postgres')) {
  const disk = await mountDisk(flags.runs + flags.faults, serverUser());
  const server = await startPostgres({ fsync: true, disk: disk?.path });
  const size = { server, disk, nodes: flags.nodes, runs: flags.runs, faults: flags.faults };
  verdicts.push(await passes('postgres', size).finally(() => server.stop().then(disk?.unmount)));
}
if (runsPhase('embedded')) {
  const faults = Math.max(2, Math.ceil(flags.faults / EMBEDDED_SHARE));
  const runs = Math.ceil((faults * flags.runs) / flags.faults);
  const disk = await mountDisk(runs);
  verdicts.push(await passes('embedded', { nodes: 1, disk, faults, runs }).finally(disk?.unmount));
}
if (runsPhase('workers') && hasTemporal) verdicts.push(await passesWithWorkers());

const passed = verdicts.every(Boolean);
console.log(`\n${passed ? 'Passed' : 'Failed'} in ${Math.round(process.uptime())} s`);
if (passed && !flags.keep) rmSync(folder, { recursive: true });
else console.log(`The logs and the evidence are in ${folder}`);
process.exitCode = passed ? 0 : 1;
