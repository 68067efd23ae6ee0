import { readBacklog } from '../../db/backlog.ts';
import type { Node } from '../../runtime/node/node.ts';

/** A sample is the text that follows its metric family's name, and a value. */
type Sample = [rest: string, value: number];

/** Renders the metrics in Prometheus's text format. No label holds a user's text, so the number of series is fixed. */
export async function renderMetrics({ database, settings, slots, committer, counters }: Node): Promise<string> {
  const { firstTimer, ...unfinished } = await readBacklog(database);
  const now = settings.clock.now();
  const byStatus = (counts: Iterable<[string, number]>): Sample[] =>
    [...counts].map(([status, count]) => [`{status="${status}"}`, count]);
  const buckets = counters.durations.map(
    ({ seconds, count }): Sample => [`_bucket{le="${Number.isFinite(seconds) ? seconds : '+Inf'}"}`, count],
  );
  return [
    family('runs', 'gauge', 'Unfinished runs, on all nodes.', byStatus(Object.entries(unfinished))),
    family('timer_lag_seconds', 'gauge', 'How late the most overdue timer is, on all nodes.', [
      ['', Math.max(0, now - (firstTimer ?? now)) / 1000],
    ]),
    family('runs_ended_total', 'counter', 'Runs that ended on this node.', byStatus(counters.ended)),
    family('run_duration_seconds', 'histogram', 'From start to end, of runs that ended on this node.', [
      ...buckets,
      ['_sum', counters.totalSeconds],
      ['_count', buckets.at(-1)?.[1] ?? 0],
    ]),
    family('worker_slots', 'gauge', "This node's slots for executing bodies.", [
      ['{state="busy"}', settings.concurrency - slots.free],
      ['{state="free"}', slots.free],
    ]),
    family('commits_total', 'counter', 'Changes to runs that this node sent to the database.', [
      ['', committer.commits],
    ]),
  ].join('');
}

function family(name: string, type: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([rest, value]) => `runchart_${name}${rest} ${value}\n`);
  return `# HELP runchart_${name} ${help}\n# TYPE runchart_${name} ${type}\n${lines.join('')}`;
}
