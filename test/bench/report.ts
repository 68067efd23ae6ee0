import { availableParallelism, cpus, release, totalmem, type } from 'node:os';
import { rounded } from './figures.js';
import { peerVersion } from './peers.ts';
import { median } from './timing.js';
import { workloads } from './workloads.js';

export const engineNames = {
  runchart: 'Runchart',
  dbos: `DBOS ${peerVersion('dbos')}`,
  restate: `Restate ${peerVersion('restate')}`,
};

export interface Measurement {
  workload: string;
  engine: string;
  value: number;
}

export interface Figure {
  title: string;
  value: number;
  unit: string;
  limit: number;
  detail: string;
}

function table(heading: string[], rows: string[][]) {
  if (rows.length === 0) return '';
  const widths = heading.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  const line = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |\n`;
  return `\n${[heading, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('')}`;
}

const verdict = (holds: boolean) => (holds ? 'holds' : 'MISSED');
const range = (values: number[]) => `${rounded(Math.min(...values))} to ${rounded(Math.max(...values))}`;

export function describeMachine(postgresVersion: string) {
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}; ${type()} ${release()}; Node ${process.version}; PostgreSQL ${postgresVersion}, fsync on`;
}

/** A ratio is taken within each round, whose measurements were neighbours in time, and then the median of those. */
export function speedTables(measurements: Measurement[]) {
  const medians: string[][] = [];
  const ratios: string[][] = [];
  for (const [workload, { title, unit, targets }] of Object.entries(workloads)) {
    const valuesOf = (engine: string) =>
      measurements.filter((each) => each.workload === workload && each.engine === engine).map((each) => each.value);
    const ours = valuesOf('runchart');

    for (const [engine, name] of Object.entries(engineNames)) {
      const values = valuesOf(engine);
      if (values.length === 0) continue;
      medians.push([title, name, `${rounded(median(values))} ${unit}`, range(values)]);
      if (engine === 'runchart' || ours.length === 0) continue;
      const byRound = values.map((theirs, round) => (unit === 'ms' ? theirs / ours[round] : ours[round] / theirs));
      const [ratio, target] = [median(byRound), targets[engine]];
      ratios.push([title, name, `${rounded(ratio)}×`, range(byRound), `${target}×`, verdict(ratio >= target)]);
    }
  }
  return (
    table(['Workload', 'Engine', 'Median', 'Range'], medians) +
    table(['Workload', 'Times faster than', 'Median', 'Range', 'Target', ''], ratios)
  );
}

export function growthTable(figures: Figure[]) {
  return table(
    ['Growth', 'Measured', 'At most', '', 'From'],
    figures.map(({ title, value, unit, limit, detail }) => [
      title,
      rounded(value) + unit,
      limit + unit,
      verdict(value <= limit),
      detail,
    ]),
  );
}
