import { isOpen } from '../../machines/chart/context.ts';
import { withEarlierChildren } from '../../machines/chart/earlier-children.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { rootFrame } from '../../machines/chart/frame.ts';
import { retrySeed } from '../../machines/chart/seed.ts';
import type { OutsideEvent } from '../../machines/chart/wait.ts';
import { soleTask } from '../../machines/chart/waiting.ts';
import { RunchartError } from '../../machines/errors.ts';
import { byteSize } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { instancesAt, soleInstance } from './addresses.ts';
import { checkAnswer, schemaOfTask } from './answers.ts';
import { failure } from './attempt-result.ts';
import type { Command, Reply } from './messages.ts';
import { applySignal, frameAwaiting } from './signals.ts';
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
      retry(turn, journal, command);
      return;
    case 'cancel':
      requireUnfinished(turn);
      // The first cancel lets the handlers run, and the second stops them.
      turn.apply({ type: turn.snapshot.context.cancels ? 'run.aborted' : 'run.cancelled' });
      return;
    case 'send':
      send(turn, command.event);
      return;
    case 'submit':
      submit(turn, command);
      return;
    case 'kill':
      kill(turn, command);
      return;
  }
}

function requireUnfinished(turn: Turn): void {
  if (turn.hasEnded) throw new RunchartError('conflict', `The run has ended: it is ${turn.status}`);
}

function send(turn: Turn, event: OutsideEvent): void {
  requireUnfinished(turn);
  const { kept } = turn.snapshot.context;
  if (frameAwaiting(turn, event) === undefined) {
    const subject = 'What this run keeps of events that no step has waited for';
    if (kept.length >= turn.limits.keptEvents)
      throw new RunchartError('limit', overLimit(subject, 'keptEvents', turn.limits));
    if (byteSize([...kept, event].map(({ data }) => data)) > turn.limits.stateBytes) {
      throw new RunchartError('limit', overLimit(subject, 'stateBytes', turn.limits));
    }
  }
  applySignal(turn, { type: 'sent', event });
}

function submit(turn: Turn, { step: address, output, actor, opening }: Command & { type: 'submit' }): void {
  const instances = instancesAt(turn, address);
  requireUnfinished(turn);
  const waiting = instances.filter(
    ({ record: { wait, tasks = [] } }) => wait?.kind === 'answer' || soleTask(wait, tasks),
  );
  const asked = waiting.filter(({ record }) => opening === undefined || String(record.wait?.since) === opening);
  const instance = soleInstance(turn, asked, 'waiting for an answer');
  if (!instance && waiting.length > 0) {
    throw new RunchartError(
      'conflict',
      `The step "${address}" has asked again since then, so this answer does not count`,
    );
  }
  if (!instance) {
    const { status, answeredBy } = instances.at(-1)?.record ?? { status: statusAt(turn, address) };
    const reason = answeredBy === undefined ? `it is ${status}` : 'it has been answered';
    throw new RunchartError('conflict', `The step "${address}" is not waiting for an answer: ${reason}`);
  }
  const { wait, tasks = [] } = instance.record;
  checkAnswer(wait?.kind === 'answer' ? wait.schema : schemaOfTask(soleTask(wait, tasks)?.spawn), output);
  turn.apply({ type: 'step.answered', step: instance.step.id, output, actor }, instance.frame);
}

function statusAt({ identity, snapshot }: Turn, address: string): string {
  const { chart } = identity.template;
  return chart.scopes.holderOf(rootFrame, address)
    ? chart.viewFrom(snapshot, rootFrame).outcomeOf(address).status
    : 'not open';
}

function kill(turn: Turn, { step: address, keepGates }: Command & { type: 'kill' }): void {
  const { scopes } = turn.identity.template.chart;
  const instances = instancesAt(turn, address);
  requireUnfinished(turn);
  const open = instances.filter(({ record }) => isOpen(record));
  // A block around one step has that step's id, and the id alone then means the block.
  const outermost = open.filter(({ frame }) => scopes.of(frame) === scopes.of(open[0]?.frame ?? rootFrame));
  const instance = soleInstance(turn, outermost, 'open');
  if (!instance)
    throw new RunchartError('conflict', `The step "${address}" is not open: it is ${statusAt(turn, address)}`);
  if (keepGates && wouldPassGate(turn, instance)) {
    const message = `The run would go on past the gate "${address}", so only someone who may answer it may kill it`;
    throw new RunchartError('conflict', message);
  }
  turn.apply(failure(instance.step.id, 'It was killed', false), instance.frame);
}

/** Says whether a step is or holds a gate, and its failure would be tolerated, by itself or by a block around it. */
function wouldPassGate({ identity: { template } }: Turn, { frame, step, record }: StepInstance): boolean {
  const { scopes } = template.chart;
  const around = scopes.chainOf(frame).flatMap((key) => scopes.parentOf(key) ?? []);
  const tolerant = [{ frame, step }, ...around].findLast(
    (each) => each.step.continueOnFail || (each.step !== step && each.step.block?.onItemFailure === 'continue'),
  );
  if (!tolerant) return false;
  const inside = scopes.steps.filter(({ id }) => scopes.holderOf(tolerant.frame, id) === tolerant.step);
  return record.wait?.kind === 'answer' || inside.some((each) => template.bind(each).body?.asksForAnswer);
}

function retry(turn: Turn, journal: readonly JournalEntry[], { redo = [], actor }: Command & { type: 'retry' }): void {
  // The run must have ended in an earlier commit, which stops its children and frees its place in the queue and its key.
  const { status } = turn.before;
  if ((status !== 'failed' && status !== 'cancelled') || !turn.hasEnded) {
    throw new RunchartError(
      'conflict',
      `Only a failed or cancelled run can be retried, and this one is ${turn.hasEnded ? status : turn.status}`,
    );
  }
  const { template } = turn.identity;
  const { scopes } = template.chart;
  const frames = [turn.snapshot, ...turn.snapshot.frames.values()];
  const seed = withEarlierChildren(scopes, retrySeed(scopes, turn.snapshot, journal, redo), journal, {
    keepsChildren: (step) => template.sourceOf(step).bodyKey === 'flow.callPipeline',
    redone: new Set([...redo, ...frames.flatMap(({ context }) => context.undone ?? [])]),
  });
  turn.apply({ type: 'run.retried', seed, actor });
}
