// Decides what becomes of a step, or of the steps that share a worker, when that worker is lost with their files.

import { framesOf } from '../../machines/chart/blocks.ts';
import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { isOpen, type StepRecord } from '../../machines/chart/context.ts';
import { childKey, frameIn, type StepInstance } from '../../machines/chart/frame.ts';
import { claimOf, pinnedFrameOf, workerOf } from '../../machines/chart/pins.ts';
import type { Turn } from './turn.ts';

/** Steps that kill every worker that they reach must not do so for ever. */
const maxRestarts = 10;

/** `worker` was to execute this step's call. If the call has moved on to another since, nothing happens. */
export function loseWorker(turn: Turn, instance: StepInstance, worker: string): void {
  const { scopes } = turn.identity.template.chart;
  if (workerOf(scopes, turn.snapshot, instance) !== worker) return;
  const pinned = pinnedFrameOf(scopes, instance.frame, instance.step);
  const context = pinned === undefined ? undefined : frameIn(turn.snapshot, pinned)?.context;
  turn.note(instance, `The worker ${worker} is lost, with its files.`);
  if (pinned === undefined || context?.pin?.worker !== worker) {
    restartStep(turn, instance, worker);
    return;
  }
  const block = scopes.parentOf(pinned)?.step.id;
  const subject = block === undefined ? 'the run' : `"${scopes.addressOf(pinned, block)}"`;
  const lost = `The worker ${worker} was lost with the files of ${subject}`;
  if (context.outcome !== undefined) {
    turn.warn(`${lost}, so its remaining handlers run on another worker, in an empty folder`);
    turn.apply({ type: 'worker.lost', worker }, pinned);
    restartStep(turn, instance, worker);
    return;
  }
  const obstacle = obstacleIn(turn, pinned, context.restarts ?? 0);
  if (!obstacle) turn.warn(`${lost}, which started again`);
  turn.apply({ type: 'worker.lost', worker, error: obstacle && `${lost}. ${obstacle}` }, pinned);
}

/** With `planned`, the worker was stopped in good order, which does not count toward the limit on interruptions. */
interface Interruption {
  planned?: true;
}

/** Ends a call that its worker has stopped executing. The step is then called again, unless it is not idempotent. */
export function interruptCall(turn: Turn, instance: StepInstance, how: Interruption = {}): void {
  const { frame, step, record } = instance;
  const worker = claimOf(record)?.worker ?? '';
  if (step.placement?.scope === undefined || record.inspecting) restartStep(turn, instance, worker, how);
  else turn.apply({ type: 'step.interrupted', step: step.id, ...how }, frame);
}

function restartStep(turn: Turn, { frame, step, record }: StepInstance, worker: string, how: Interruption = {}): void {
  const hasBegun = !record.inspecting && (claimOf(record) ?? record.outcome) !== undefined;
  if (hasBegun) turn.apply({ type: 'step.interrupted', step: step.id, ...how }, frame);
  if (!turn.hasEnded && isOpen(turn.instance(frame, step.id).record)) {
    turn.apply({ type: 'worker.lost', worker, step: step.id }, frame);
  }
}

function obstacleIn(turn: Turn, frame: string, restarts: number): string | undefined {
  if (restarts + 1 >= maxRestarts) return `That has happened ${maxRestarts} times, so it was not started again`;
  const step = findUnrepeatable(turn, frame);
  const reason = step?.idempotent ? 'has called another template' : 'is not idempotent and had begun';
  return step && `It was not started again, because "${step.id}" ${reason}`;
}

/** Finds a step in or below a frame that may have begun and must not run twice. A called template may hold one. */
function findUnrepeatable(turn: Turn, frame: string): IndexedStep | undefined {
  const { template } = turn.identity;
  const { scopes } = template.chart;
  const isUnrepeatable = (step: IndexedStep): boolean =>
    !step.idempotent || template.sourceOf(step).bodyKey === 'flow.callPipeline';
  for (const step of scopes.of(frame).steps.all) {
    const { record } = turn.instance(frame, step.id);
    const found = !step.block
      ? hasBegun(record) && isUnrepeatable(step) && step
      : hasDroppedFrames(record)
        ? scopes.stepsWithin(step.id).find(isUnrepeatable)
        : framesOf(record)
            .map((index) => findUnrepeatable(turn, childKey(frame, step, index)))
            .find(Boolean);
    if (found) return found;
  }
  return undefined;
}

/** Only a step whose first call has yet to start is known to have done nothing. */
function hasBegun({ attempts = 0, call, began, outcome }: StepRecord): boolean {
  return attempts > 1 || (attempts === 1 && (call === undefined || began === true || outcome !== undefined));
}

/** The records of earlier items, rounds and attempts are gone, so any of their steps may have begun. */
function hasDroppedFrames(record: StepRecord): boolean {
  const { block, attempts = 0 } = record;
  const started = block?.maxRounds === undefined ? (block?.next ?? 0) : block.next - 1;
  return attempts > 1 || started > framesOf(record).length;
}
