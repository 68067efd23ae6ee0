// The commands that a worker sends about a call. The run's journal says whose call it is, so a worker that has lost
// its call changes nothing.

import { commitsStart } from '../../machines/chart/chart-step.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { frameIn } from '../../machines/chart/frame.ts';
import { claimOf, hasRemoteCall, pinOf, workerOf } from '../../machines/chart/pins.ts';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import { routedByDecision } from './ask.ts';
import { type AttemptResult, checkWrites, failure } from './attempt-result.ts';
import { interruptCall, loseWorker } from './lost-worker.ts';
import type { CallAddress, CallEnd, Command } from './messages.ts';
import { applyReports } from './reports.ts';
import { brokenRuleOf } from './rules.ts';
import type { Run } from './run.ts';
import type { Turn } from './turn.ts';

type RunState = Pick<Run, 'identity' | 'snapshot'>;

/** Says whether a step's call is for a worker. One that is bound to fail stays on the node, which fails it at once. */
export function isForWorker(run: RunState, instance: StepInstance): boolean {
  if (!hasRemoteCall(run.snapshot, instance) || brokenRuleOf(run, instance)) return false;
  return Boolean(instance.record.inspecting) || !run.identity.template.bind(instance.step).problem;
}

/** Returns the step that has this call for a worker now, if any has. */
export function findRemoteCall(run: RunState, { frame, step: number, call }: CallAddress): StepInstance | undefined {
  const { scopes } = run.identity.template.chart;
  const step = scopes.steps[number];
  const record = step && frameIn(run.snapshot, frame)?.context.steps[step.index];
  if (!step || record?.call !== call || scopes.of(frame).steps.all[step.index] !== step) return undefined;
  const instance = { frame, step, record };
  return isForWorker(run, instance) ? instance : undefined;
}

/** Returns the step whose call was claimed with this key, or throws `conflict`. */
export function requireClaimed(run: RunState, address: CallAddress, key: string): StepInstance {
  const instance = findRemoteCall(run, address);
  if (instance && claimOf(instance.record)?.key === key) return instance;
  throw callIsGone();
}

export function callIsGone(): RunchartError {
  return new RunchartError('conflict', 'The call has ended, or belongs to another worker');
}

/** A claim may be repeated with the same key. The call has begun once its claim is committed. */
export function claim(turn: Turn, { address, worker, key, queues }: Command & { type: 'claim' }): void {
  const instance = findRemoteCall(turn, address);
  if (!instance) throw callIsGone();
  const { frame, step, record } = instance;
  const { queue = '' } = step.placement ?? {};
  if (queues && !queues.includes(queue)) {
    throw new RunchartError('forbidden', `The token does not reach the queue "${queue}"`);
  }
  if ((workerOf(turn.identity.template.chart.scopes, turn.snapshot, instance) ?? worker) !== worker) throw callIsGone();
  const earlier = claimOf(record);
  if (earlier?.key === key) return;
  if (earlier) {
    // The worker has been restarted, and no longer knows of the call that it was executing.
    turn.note(instance, `The worker ${worker} was restarted while this step was executing.`);
    interruptCall(turn, instance);
    throw callIsGone();
  }
  turn.apply({ type: 'step.claimed', step: step.id, worker, key }, frame);
  if (commitsStart(step) && !record.inspecting) turn.apply({ type: 'step.began', step: step.id }, frame);
}

/** Batches are numbered, so one that is sent again after a lost reply counts once. */
export function report(turn: Turn, { address, key, batch, output, end }: Command & { type: 'report' }): void {
  const { frame, step, record } = requireClaimed(turn, address, key);
  const { worker = '', batches = 0 } = claimOf(record) ?? {};
  if (batch <= batches) return;
  const from = { frame, step: step.id, call: address.call, attempt: record.attempts ?? 1, at: turn.now };
  applyReports(
    turn,
    output.map((each) => ({ ...each, ...from })),
  );
  // A cost may have crossed the run's budget, and so ended the call.
  const instance = findRemoteCall(turn, address);
  if (!instance) return;
  if (!end || leavesNewFolder(turn, instance, end)) turn.apply({ type: 'step.reported', step: step.id, batch }, frame);
  if (!end) return;
  turn.returnedCalls.push(instance);
  if (end.type === 'lostFiles') loseWorker(turn, instance, worker);
  else if (end.type === 'interrupted') interruptCall(turn, instance, { planned: true });
  else turn.settle(instance, checkedResult(turn, instance, end));
}

/** Says whether later calls will count on this call's folder, while the journal does not yet say that there is one. */
function leavesNewFolder({ identity, snapshot }: Turn, instance: StepInstance, { type }: CallEnd): boolean {
  if (type === 'lostFiles' || pinOf(identity.template.chart.scopes, snapshot, instance)?.hasFolder) return false;
  return instance.step.placement?.scope !== undefined || type === 'step.suspended';
}

/** A worker's result gets the checks that the node's own calls make, and can concern no other step. */
function checkedResult(turn: Turn, instance: StepInstance, given: AttemptResult): AttemptResult {
  const { template } = turn.identity;
  const { id: step } = instance.step;
  if (given.type === 'step.failed') return { ...given, ...failure(step, given.error, given.retry) };
  if ((given.type === 'step.inspected') !== Boolean(instance.record.inspecting)) {
    return failure(step, 'Its worker returned a result of the wrong kind', false);
  }
  if (given.type === 'step.inspected') return { ...given, step };
  try {
    const bound = template.bind(instance.step);
    const written = given.type === 'completed' ? given.completion.writes : given.writes;
    // Only the body knows how its output fits its schema, so a step whose body is not on this node has the limits alone.
    const checked = bound.body ? bound : { ...bound, config: { ...bound.config, outputSchema: undefined } };
    const writes = checkWrites(checked, written, turn.limits);
    if (given.type === 'step.suspended') return { ...given, step, writes };
    const { steps } = template.chart.scopes.of(instance.frame);
    return routedByDecision(steps, instance, { ...given, completion: { ...given.completion, step, writes } });
  } catch (error) {
    return failure(step, messageOf(error));
  }
}
