import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import type { TaskOutcome } from '../../machines/chart/wait.ts';
import { answerProblem, schemaOfTask } from './answers.ts';
import type { Signal } from './messages.ts';
import type { Turn } from './turn.ts';

/** Applies a signal to the turn, unless it has come too late. */
export function applySignal(turn: Turn, signal: Signal): void {
  if (turn.hasEnded) return;
  const { steps } = turn.before.identity.template.chart;
  switch (signal.type) {
    case 'parentLeft':
    case 'calledOff':
    case 'superseded':
      turn.apply({ type: 'run.cancelled' });
      return;
    case 'refused':
      turn.apply({ type: 'run.failed', error: signal.error });
      return;
    case 'sent':
      turn.apply({ type: 'event.received', event: signal.event });
      return;
    case 'spent':
      turn.addCost(signal.step, signal.cents, signal.tokens);
      return;
    case 'childEnded':
      endTask(turn, steps.find(signal.step), signal.outcome);
      return;
    case 'taskEnded':
      endTask(turn, steps.all[signal.step], signal.outcome);
      return;
    case 'published': {
      const step = steps.all[signal.step];
      if (step && turn.record(step).wait?.since === signal.since) {
        turn.apply({ type: 'event.received', event: signal.event, step: step.id });
      }
    }
  }
}

function endTask(turn: Turn, step: IndexedStep | undefined, outcome: TaskOutcome): void {
  const task = step && turn.record(step).tasks?.find(({ id }) => id === outcome.id);
  if (!step || !task || task.outcome) return;
  // An outcome that came before its task was stored has not met the task's schema yet.
  const error = outcome.error ?? answerProblem(schemaOfTask(task.spawn), outcome.output);
  turn.apply({ type: 'task.ended', step: step.id, outcome: error === undefined ? outcome : { id: outcome.id, error } });
}
