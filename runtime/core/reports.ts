// Applies what the bodies of a run have reported to its turn.

import { nextTimer } from '../../machines/chart/chart.ts';
import type { Completion } from '../../machines/chart/events.ts';
import { rootFrame } from '../../machines/chart/frame.ts';
import { loseWorker } from './lost-worker.ts';
import type { Report } from './messages.ts';
import type { Turn } from './turn.ts';

/** XState takes longer over more results than this in one transition than it does over several transitions. */
const maxResultsPerEvent = 8;

interface Completed {
  frame: string;
  call: number;
  completion: Completion;
}

export function applyReports(turn: Turn, reports: readonly Report[]): void {
  // Results that arrive together for one frame are applied in one transition.
  const batch: Completed[] = [];
  for (const report of reports) {
    if (report.type === 'log') turn.logs.push(report);
    else if (report.type === 'warning') turn.warn(report.text);
    else applyReport(turn, report, batch);
  }
  applyBatch(turn, batch);
}

function applyReport(turn: Turn, report: Exclude<Report, { type: 'log' | 'warning' }>, batch: Completed[]): void {
  const { frame = rootFrame, step, call } = report;
  const result = report.type === 'ended' ? report.result : undefined;
  const completion = result?.type === 'completed' && !result.endsRun ? result.completion : undefined;
  if (!completion || batch[0]?.frame !== frame) applyBatch(turn, batch);
  // A result that came after its step's timeout is late, even where the timer had not been looked at yet.
  if (report.type === 'ended' && (nextTimer(turn.snapshot)?.dueAt ?? Number.POSITIVE_INFINITY) < report.at) {
    applyBatch(turn, batch);
    turn.fireTimers(report.at - 1);
  }
  if (turn.hasEnded) return;
  const instance = turn.instance(frame, step);
  if (report.type === 'cost') turn.addCost(frame, step, report.cents, report.tokens);
  else if (instance.record.call !== call) return;
  else if (report.type === 'progress') turn.apply({ type: 'step.progress', step, progress: report.progress }, frame);
  else if (report.type === 'began') turn.apply({ type: 'step.began', step }, frame);
  else if (report.type === 'delayed') turn.apply({ type: 'step.delayed', step, reason: report.reason }, frame);
  else if (report.type === 'workerLost') loseWorker(turn, instance, report.worker);
  else if (report.type === 'quarantined') turn.apply({ type: 'step.interrupted', step, verdict: 'giveUp' }, frame);
  else if (report.type !== 'ended') turn.apply({ type: 'step.interrupted', step, planned: true }, frame);
  else if (completion) batch.push({ frame, call, completion });
  else turn.settle(instance, report.result);
}

/** Applies the results in `batch`, and empties it. */
function applyBatch(turn: Turn, batch: Completed[]): void {
  const { chart } = turn.identity.template;
  // An earlier result may have ended the frame, and with it the calls of the other steps.
  const isAwaited = ({ frame, call, completion }: Completed): boolean =>
    turn.instance(frame, completion.step).record.call === call;
  for (let first = batch[0]; first; first = batch[0]) {
    const { frame } = first;
    const isWhole =
      batch.length <= maxResultsPerEvent ||
      chart.endsBranches(
        turn.snapshot,
        batch.map(({ completion }) => completion),
        frame,
      );
    const part = batch.splice(0, isWhole ? batch.length : maxResultsPerEvent).filter(isAwaited);
    try {
      if (part.length > 0) turn.apply({ type: 'step.done', results: part.map(({ completion }) => completion) }, frame);
    } catch {
      // One of the results does not fit the state. Applied one by one, it fails only its own step.
      for (const each of part) {
        const { completion } = each;
        if (isAwaited(each))
          turn.settle(turn.instance(frame, completion.step), { type: 'completed', completion, endsRun: false });
      }
    }
  }
}
