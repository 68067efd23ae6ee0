import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import type { TaskOutcome } from '../../machines/chart/wait.ts';
import { answerProblem, schemaOfTask } from '../answers.ts';
import type { Note } from './messages.ts';
import type { Turn } from './turn.ts';

export function takeNote(turn: Turn, note: Note): void {
  if (turn.hasEnded) return;
  const { steps } = turn.before.identity.template.chart;
  switch (note.type) {
    case 'parentLeft':
    case 'calledOff':
      turn.apply({ type: 'run.cancelled' });
      return;
    case 'sent':
      turn.apply({ type: 'event.received', event: note.event });
      return;
    case 'spent':
      turn.addCost(note.step, note.cents, note.tokens);
      return;
    case 'childEnded':
      endTask(turn, steps.find(note.step), note.outcome);
      return;
    case 'taskEnded':
      endTask(turn, steps.all[note.step], note.outcome);
      return;
    case 'published': {
      const step = steps.all[note.step];
      if (step && turn.record(step).wait?.since === note.since) {
        turn.apply({ type: 'event.received', event: note.event, step: step.id });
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
