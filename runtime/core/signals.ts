import type { StepInstance } from '../../machines/chart/frame.ts';
import { activeFrames, rootFrame } from '../../machines/chart/frame.ts';
import { bytesOfOutcome, TaskList } from '../../machines/chart/task-list.ts';
import type { OutsideEvent, TaskOutcome } from '../../machines/chart/wait.ts';
import { awaits } from '../../machines/chart/waiting.ts';
import { isObject } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { overlaps } from '../../machines/lookup.ts';
import type { PipelineStep } from '../../machines/template/model.ts';
import { answerProblem, schemaOfTask } from './answers.ts';
import { failure } from './attempt-result.ts';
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
function endTask(turn: Turn, { frame, step, record }: StepInstance, given: TaskOutcome): boolean {
  const tasks = TaskList.of(record.tasks);
  const task = tasks.find(given.id);
  if (!task || task.outcome) return false;
  // An outcome that came before its task was stored has not met the task's schema yet.
  const error = given.error ?? answerProblem(schemaOfTask(task.spawn), given.output);
  const outcome =
    error === undefined ? usedPartOf(given, turn.identity.template.sourceOf(step)) : { id: given.id, error };
  if (tasks.outcomeBytes + bytesOfOutcome(outcome) > turn.limits.stateBytes) {
    const message = overLimit("What this step's tasks and children have given", 'stateBytes', turn.limits);
    turn.apply(failure(step.id, message, false), frame);
  } else {
    turn.apply({ type: 'task.ended', step: step.id, outcome }, frame);
  }
  return true;
}

/**
 * A call over a list holds its children's states until the last has ended. With a `resultKey`, it holds only the keys
 * that it will read.
 */
function usedPartOf(outcome: TaskOutcome, { bodyKey, config }: PipelineStep): TaskOutcome {
  const { iterableKey, resultKey } = config.extras ?? {};
  if (bodyKey !== 'flow.callPipeline' || !iterableKey || typeof resultKey !== 'string' || !resultKey) return outcome;
  if (!isObject(outcome.output)) return outcome;
  const used = Object.entries(outcome.output).filter(([key]) => overlaps(key, resultKey));
  return { id: outcome.id, output: Object.fromEntries(used) };
}
