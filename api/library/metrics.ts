import { readBacklog } from '../../db/backlog.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Outcomes, TemplateCounters } from '../../runtime/observe/run-counters.ts';

type Labels = Record<string, string>;
type Sample = [labels: Labels, value: number, suffix?: string];

/** Renders the metrics in Prometheus's text format. Given a workspace, it names the templates of no other. */
export async function renderMetrics(node: Node, workspace: string | undefined): Promise<string> {
  const { database, settings, slots, committer, counters } = node;
  const { firstTimer, ...unfinished } = await readBacklog(database);
  const now = settings.clock.now();
  const templates = [...counters.byTemplate.values()].filter(
    (each) => workspace === undefined || each.workspace === workspace,
  );
  const byTemplate = (samplesOf: (counters: TemplateCounters, labels: Labels) => Sample[]): Sample[] =>
    templates.flatMap((each) => samplesOf(each, { workspace: each.workspace, template: each.templateId }));
  return [
    family('runs', 'gauge', 'Unfinished runs, on all nodes.', byStatus(Object.entries(unfinished))),
    family('timer_lag_seconds', 'gauge', 'How late the most overdue timer is, on all nodes.', [
      [{}, Math.max(0, now - (firstTimer ?? now)) / 1000],
    ]),
    family('runs_ended_total', 'counter', 'Runs that ended on this node.', byStatus(counters.total.ended)),
    family(
      'run_duration_seconds',
      'histogram',
      'From start to end, of runs that ended on this node.',
      histogram(counters.total),
    ),
    family(
      'template_runs_ended_total',
      'counter',
      'Runs that ended on this node, by template.',
      byTemplate(({ outcomes }, labels) => byStatus(outcomes.ended, labels)),
    ),
    family(
      'template_run_duration_seconds',
      'histogram',
      'From start to end, by template.',
      byTemplate(({ outcomes }, labels) => histogram(outcomes, labels)),
    ),
    family(
      'template_cost_cents_total',
      'counter',
      "What runs spent on this node, with their children's cost.",
      byTemplate(({ costCents }, labels) => [[labels, costCents]]),
    ),
    family('worker_slots', 'gauge', "This node's slots for executing bodies.", [
      [{ state: 'busy' }, slots.inUse],
      [{ state: 'free' }, slots.free],
    ]),
    family('commits_total', 'counter', 'Changes to runs that this node sent to the database.', [
      [{}, committer.commits],
    ]),
  ].join('');
}

function byStatus(counts: Iterable<[string, number]>, labels: Labels = {}): Sample[] {
  return [...counts].map(([status, count]) => [{ ...labels, status }, count]);
}

function histogram({ durations, totalSeconds }: Outcomes, labels: Labels = {}): Sample[] {
  const buckets = durations.map(
    ({ seconds, count }): Sample => [
      { ...labels, le: Number.isFinite(seconds) ? String(seconds) : '+Inf' },
      count,
      '_bucket',
    ],
  );
  return [...buckets, [labels, totalSeconds, '_sum'], [labels, durations.at(-1)?.count ?? 0, '_count']];
}

function family(name: string, type: string, help: string, samples: Sample[]): string {
  const lines = samples.map(
    ([labels, value, suffix = '']) => `runchart_${name}${suffix}${labelText(labels)} ${value}\n`,
  );
  return `# HELP runchart_${name} ${help}\n# TYPE runchart_${name} ${type}\n${lines.join('')}`;
}

/** A name holds no line break, so only quotes and backslashes need an escape. */
function labelText(labels: Labels): string {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${value.replace(/["\\]/g, '\\$&')}"`);
  return pairs.length > 0 ? `{${pairs.join(',')}}` : '';
}
