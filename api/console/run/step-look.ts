import type { PipelineRunStep } from '../../../machines/run.ts';
import type { StepLook } from '../graph/paint.ts';
import { counted, durationText } from '../ui/figures.ts';
import { looks, type Status, statusOfStep } from '../ui/status.tsx';
import { countFailed, nearestLoop, nounOf, progressOf } from './loops.ts';
import type { RunView } from './run-view.ts';

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const dayAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'short', timeStyle: 'short', hourCycle: 'h23' });
const halfDayMs = 12 * 3_600_000;

/** Sums a step up for the graph and the timeline. A step that has failed in any item is shown as failed. */
export function lookOfStep(
  view: Pick<RunView, 'shown' | 'failures'>,
  step: PipelineRunStep,
): StepLook & { status: Status; note: string } {
  const status = statusOfStep(step);
  const { text, done, failed, total } = progressOf(view, step);
  if (text && status !== 'retrying') {
    const shares = total > 0 && { doneShare: done / total, failedShare: failed / total };
    return { status, note: text.replace(/^r/, 'R'), ...shares };
  }
  const loop = nearestLoop(view.shown.steps, step);
  const failures = loop && loop.status !== 'pending' ? countFailed(view.failures, loop.id, step.id) : 0;
  // A later round makes up for one that failed, but no item makes up for another.
  const isMadeUpFor = loop && nounOf(loop) === 'round' && status !== 'failed';
  if (!loop || failures === 0 || isMadeUpFor || status === 'retrying') return { status, note: noteOf(step) };
  return ['running', 'suspended'].includes(step.status)
    ? { status, note: `${looks[status].label} · ${failures} failed` }
    : { status: 'failed', note: `Failed in ${counted(failures, nounOf(loop))}` };
}

function noteOf(step: PipelineRunStep): string {
  const { status, route, attempts, startedAt, finishedAt, pause, remote } = step;
  const { label } = looks[statusOfStep(step)];
  if (pause && statusOfStep(step) === 'retrying') {
    const time = Date.parse(pause.until);
    return `Retries at ${(time - Date.now() > halfDayMs ? dayAndTime : timeOfDay).format(time)}`;
  }
  if (step.instances && step.instances.length > 1) return label;
  if (remote?.worker && !remote.waitingFor) return `On ${remote.worker}`;
  if (route !== null) return `Chose ${route}`;
  if (attempts > 1) return `${label} · attempt ${attempts}`;
  const ms = startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : 0;
  return status === 'completed' && ms > 0 ? `${label} · ${durationText(ms)}` : label;
}
