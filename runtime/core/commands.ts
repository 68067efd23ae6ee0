import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { isOpen } from '../../machines/chart/context.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import { retrySeed } from '../../machines/chart/seed.ts';
import type { OutsideEvent } from '../../machines/chart/wait.ts';
import { awaits, soleTask } from '../../machines/chart/waiting.ts';
import { noSuch, RunchartError } from '../../machines/errors.ts';
import { byteSize, type Json } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { checkAnswer, schemaOfTask } from './answers.ts';
import { failure } from './attempt-result.ts';
import type { Command, Reply } from './messages.ts';
import type { Turn } from './turn.ts';

/** Applies a command to the turn, or gives the reason why it is refused. A retry needs the run's `journal`. */
export function applyCommand(turn: Turn, command: Command, journal: readonly JournalEntry[]): Reply {
  try {
    applyOrThrow(turn, command, journal);
    return {};
  } catch (error) {
    if (!(error instanceof RunchartError)) throw error;
    return { refusal: { code: error.code, message: error.message } };
  }
}

function applyOrThrow(turn: Turn, command: Command, journal: readonly JournalEntry[]): void {
  switch (command.type) {
    case 'catchUp':
      return;
    case 'retry':
      retry(turn, journal);
      return;
    case 'cancel':
      requireUnfinished(turn);
      turn.apply({ type: 'run.cancelled' });
      return;
    case 'send':
      send(turn, command.event);
      return;
    case 'submit':
      submit(turn, requireStep(turn, command.step), command.output, command.actor);
      return;
    case 'kill':
      kill(turn, requireStep(turn, command.step), command.keepGates);
      return;
  }
}

function requireUnfinished(turn: Turn): void {
  if (turn.hasEnded) throw new RunchartError('conflict', `The run has ended: it is ${turn.status}`);
}

function requireStep(turn: Turn, id: string): IndexedStep {
  const step = turn.before.identity.template.chart.steps.find(id);
  if (!step) throw noSuch('step', id);
  requireUnfinished(turn);
  return step;
}

function send(turn: Turn, event: OutsideEvent): void {
  requireUnfinished(turn);
  const { kept, steps } = turn.snapshot.context;
  if (!steps.some((record) => awaits(record, event))) {
    const subject = 'What this run keeps of events that no step has waited for';
    if (kept.length >= turn.limits.keptEvents)
      throw new RunchartError('limit', overLimit(subject, 'keptEvents', turn.limits));
    if (byteSize([...kept, event].map(({ data }) => data)) > turn.limits.stateBytes) {
      throw new RunchartError('limit', overLimit(subject, 'stateBytes', turn.limits));
    }
  }
  turn.apply({ type: 'event.received', event });
}

function submit(turn: Turn, step: IndexedStep, output: Json, actor: string | null): void {
  const { wait, tasks = [], status, answeredBy } = turn.record(step);
  const task = soleTask(wait, tasks);
  if (wait?.kind !== 'answer' && !task) {
    const reason = answeredBy === undefined ? `it is ${status}` : 'it has been answered';
    throw new RunchartError('conflict', `The step "${step.id}" is not waiting for an answer: ${reason}`);
  }
  checkAnswer(wait?.kind === 'answer' ? wait.schema : schemaOfTask(task?.spawn), output);
  turn.apply({ type: 'step.answered', step: step.id, output, actor });
}

function kill(turn: Turn, step: IndexedStep, keepGates = false): void {
  const record = turn.record(step);
  if (!isOpen(record)) throw new RunchartError('conflict', `The step "${step.id}" is not open: it is ${record.status}`);
  const isGate = record.wait?.kind === 'answer' || turn.before.identity.template.bind(step).body?.asksForAnswer;
  if (keepGates && isGate && step.continueOnFail) {
    const message = `The run would go on past the gate "${step.id}", so only someone who may answer it may kill it`;
    throw new RunchartError('conflict', message);
  }
  turn.apply(failure(step.id, 'It was killed', false));
}

function retry(turn: Turn, journal: readonly JournalEntry[]): void {
  // The run must have ended in an earlier commit, which stops its children and frees its place in the queue and its key.
  const { status } = turn.before;
  if ((status !== 'failed' && status !== 'cancelled') || !turn.hasEnded) {
    throw new RunchartError(
      'conflict',
      `Only a failed or cancelled run can be retried, and this one is ${turn.hasEnded ? status : turn.status}`,
    );
  }
  const seed = retrySeed(turn.before.identity.template.chart.steps, turn.snapshot.context, journal);
  turn.apply({ type: 'run.retried', seed });
}
