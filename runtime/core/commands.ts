import { withEarlierChildren } from '../../machines/chart/earlier-children.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import { retrySeed } from '../../machines/chart/seed.ts';
import type { OutsideEvent } from '../../machines/chart/wait.ts';
import { RunchartError } from '../../machines/errors.ts';
import { sizeInMemory } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import type { Command, Reply } from './messages.ts';
import { applySignal, frameAwaiting } from './signals.ts';
import { kill, requireUnfinished, submit } from './step-commands.ts';
import type { Turn } from './turn.ts';
import { claim, report } from './worker-commands.ts';

/** This is the digest of a run's journal, or the reason why it could not be read. */
export type RetryJournal = readonly JournalEntry[] | RunchartError;

/** Applies a command to the turn, or gives the reason why it is refused. A retry needs the run's `journal`. */
export function applyCommand(turn: Turn, command: Command, journal: RetryJournal): Reply {
  try {
    applyOrThrow(turn, command, journal);
    return {};
  } catch (error) {
    if (!(error instanceof RunchartError)) throw error;
    return { refusal: { code: error.code, message: error.message } };
  }
}

function applyOrThrow(turn: Turn, command: Command, journal: RetryJournal): void {
  switch (command.type) {
    case 'catchUp':
      return;
    case 'retry':
      retry(turn, journal, command);
      return;
    case 'cancel':
      requireUnfinished(turn);
      if (command.keepHandlers && turn.snapshot.context.cancels) return;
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
    case 'claim':
      claim(turn, command);
      return;
    case 'report':
      report(turn, command);
      return;
  }
}

function send(turn: Turn, event: OutsideEvent): void {
  requireUnfinished(turn);
  const { kept } = turn.snapshot.context;
  if (frameAwaiting(turn, event) === undefined) {
    const subject = 'What this run keeps of events that no step has waited for';
    if (kept.length >= turn.limits.keptEvents)
      throw new RunchartError('limit', overLimit(subject, 'keptEvents', turn.limits));
    if (sizeInMemory([...kept, event].map(({ data }) => data)) > turn.limits.stateBytes) {
      throw new RunchartError('limit', overLimit(subject, 'stateBytes', turn.limits));
    }
  }
  applySignal(turn, { type: 'sent', event });
}

function retry(turn: Turn, journal: RetryJournal, command: Command & { type: 'retry' }): void {
  if (journal instanceof RunchartError) throw journal;
  const { redo = [], commits, actor, requestKey } = command;
  const isSameRetry = (entry: JournalEntry): boolean => entry.type === 'run.retried' && entry.requestKey === requestKey;
  if (requestKey !== undefined && (journal.some(isSameRetry) || turn.entries.some(isSameRetry))) return;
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
  turn.apply({
    type: 'run.retried',
    seed: commits ? { ...seed, commits } : seed,
    actor,
    ...(requestKey && { requestKey }),
  });
}
