// A run that kills the nodes which load it is failed, and then shown, without its input, state or journal being read.
import type { Chart, RunSnapshot } from '../../machines/chart/chart.ts';
import type { RunEvent } from '../../machines/chart/events.ts';
import { withChangedContext } from '../../machines/chart/scope-chart.ts';

/** This event ends a run from any state, and runs no handler. */
export function setAsideEvent({ unwinds }: Chart, error: string): RunEvent {
  return { type: unwinds ? 'run.aborted' : 'run.failed', error };
}

/** Gives a snapshot that stands in for the run's own. It has not started, and holds only what the run's row says. */
export function blankSnapshot(chart: Chart, row: { dryRun: boolean; costCents: number; tokens: number }): RunSnapshot {
  const { dryRun, costCents, tokens } = row;
  const blank = chart.begin({});
  return { ...blank, ...withChangedContext(blank, { dryRun, costCents, tokens }) };
}
