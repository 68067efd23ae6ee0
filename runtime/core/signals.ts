import type { StepInstance } from '../../machines/chart/frame.ts';
import { activeFrames, rootFrame } from '../../machines/chart/frame.ts';
import type { OutsideEvent, TaskOutcome } from '../../machines/chart/wait.ts';
import { awaits } from '../../machines/chart/waiting.ts';
import { answerProblem, schemaOfTask } from './answers.ts';
import type { Signal } from './messages.ts';
import type { Turn } from './turn.ts';

/** Applies a signal to the turn, unless it has come too late. */
export function applySignal(turn: Turn, signal: Signal): void {
  if (turn.hasEnded) return;
  const { chart } = turn.identity.template;
  // A signal names its step but not the frame, which the wait or the task that it is about then identifies.
  const instancesOf = (name: string | number): StepInstance[] =>
    chart.instances(turn.snapshot).filter(({ step }) => step.id === name || step.number === name);
  switch (signal.type) {
    case 'parentLeft':
    case 'calledOff':
      cancelUnlessEnding(turn, 'parent');
      return;
    case 'superseded':
      if (!turn.snapshot.context.uninterruptible) cancelUnlessEnding(turn, 'newerRun');
      return;
    case 'refused':
      turn.apply({ type: 'run.failed', error: signal.error });
      return;
    case 'sent':
      turn.apply({ type: 'event.received', event: signal.event }, frameAwaiting(turn, signal.event));
      return;
    case 'spent': {
      const spender = instancesOf(signal.step).find(({ record }) => record.tasks);
      const step = spender?.step ?? chart.scopes.holderOf(rootFrame, signal.step);
      turn.addCost(spender?.frame ?? rootFrame, step?.id ?? signal.step, signal.cents, signal.tokens);
      return;
    }
    case 'childEnded':
    case 'taskEnded':
      for (const { frame, step } of instancesOf(signal.step)) {
        if (endTask(turn, turn.instance(frame, step.id), signal.outcome)) return;
      }
      return;
    case 'published': {
      const waiter = instancesOf(signal.step).find(({ record }) => record.wait?.since === signal.since);
      if (waiter) turn.apply({ type: 'event.received', event: signal.event, step: waiter.step.id }, waiter.frame);
    }
  }
}

/** Returns the first frame in which a step waits for this event. */
export function frameAwaiting({ snapshot }: Turn, event: OutsideEvent): string | undefined {
  return activeFrames(snapshot).find(([, { context }]) => context.steps.some((record) => awaits(record, event)))?.[0];
}

/** Only a caller's own cancels count toward the second one, which stops a run's handlers. */
function cancelUnlessEnding(turn: Turn, by: 'parent' | 'newerRun'): void {
  if (!turn.isEnding) turn.apply({ type: 'run.cancelled', by });
}

/** Gives false if the step does not wait for this task. */
function endTask(turn: Turn, { frame, step, record }: StepInstance, outcome: TaskOutcome): boolean {
  const task = record.tasks?.find(({ id }) => id === outcome.id);
  if (!task || task.outcome) return false;
  // An outcome that came before its task was stored has not met the task's schema yet.
  const error = outcome.error ?? answerProblem(schemaOfTask(task.spawn), outcome.output);
  const checked = error === undefined ? outcome : { id: outcome.id, error };
  turn.apply({ type: 'task.ended', step: step.id, outcome: checked }, frame);
  return true;
}
