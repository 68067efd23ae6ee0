// These functions check a block as a whole, and the handlers of a block or a template.
import type { RunStatus, StepStatus } from '../run.ts';
import type { Handlers, PipelineStep, Repeat } from '../template/model.ts';
import type { Answer, Move } from './moves.ts';
import type { RunView } from './run-view.ts';
import type { StepsVerifier } from './steps-verifier.ts';

/** This is what a test path has seen so far. */
export interface Seen {
  before: RunView;
  now: RunView;
  move: Move;
  answers: readonly Answer[];
  /** The steps with these ids have started at least once. */
  started: Set<string>;
  /** The `if` was false at these addresses. */
  falseIfs: Set<string>;
}

/** `outcomes` are those of the block's steps, in each item or round that the run shows. */
export function problemOfBlock(
  block: PipelineStep,
  suffix: string,
  outcomes: readonly StepsVerifier['outcome'][],
  seen: Seen,
): string | undefined {
  const { now } = seen;
  const status = now.stateOf(block.id, suffix)?.status;
  const { steps = [], repeat, onItemFailure, concurrency = 8 } = block;
  const isOver = status !== 'running' && status !== 'cancelled';
  if (isOver && now.hasRunning(steps, suffix)) return 'a step inside it is running';
  const isAccepted = (outcome: string): boolean =>
    outcome === 'completed' || (outcome === 'failed' && onItemFailure === 'continue');
  const unfinished = status === 'completed' && outcomes.find((outcome) => !isAccepted(outcome));
  if (unfinished) return `its steps are ${unfinished}`;
  if (repeat) return problemOfRounds(block, repeat, suffix, seen);

  const open = now.suffixesIn(block, suffix).filter((inner) => now.hasRunning(block.steps ?? [block], inner));
  if (open.length > concurrency)
    return `${open.length} of its items run at once, and its concurrency is ${concurrency}`;
  const progress = now.progressOf(block.id, suffix);
  if (status !== 'completed' || progress?.type !== 'each') return undefined;
  return progress.failed > 0 && onItemFailure !== 'continue' ? 'one of its items failed' : undefined;
}

function problemOfRounds(
  block: PipelineStep,
  { until, max = 5 }: Repeat,
  suffix: string,
  seen: Seen,
): string | undefined {
  const { before, now, move, answers } = seen;
  const roundIn = (view: RunView): number =>
    Math.max(0, ...view.suffixesIn(block, suffix).map((inner) => Number(inner.slice(suffix.length + 1, -1))));
  const [earlier, round] = [roundIn(before), roundIn(now)];
  if (round > max) return `it is in round ${round} of ${max}`;

  /** Says whether the conditions hold in a round, or returns undefined if the run does not show enough of it. */
  const holdsIn = (view: RunView, number: number): boolean | undefined => {
    const inner = `${suffix}[${number}]`;
    const results = until.map((condition) => {
      if (typeof condition === 'string') {
        const answer = answers.find(({ field, address }) => field === 'until' && address === block.id + inner);
        return answer && answer.value > 0;
      }
      const hasJustFinished = move.type === 'finish' && move.address === condition.step + inner;
      const state = hasJustFinished ? { status: 'completed', route: move.route } : view.stateOf(condition.step, inner);
      return state && state.status === 'completed' && (condition.route ?? state.route) === state.route;
    });
    return results.includes(false) ? false : results.includes(undefined) ? undefined : true;
  };
  const state = now.stateOf(block.id, suffix);
  if (state?.status === 'completed' && holdsIn(now, round) === false) return 'its until does not hold';
  const wentOn = round === earlier + 1 && earlier > 0 && move.type === 'finish';
  // A round that ends in a handler may have failed before it.
  const mayHaveFailed = block.steps?.some(({ steps, onFailure, finally: last }) => steps ?? onFailure ?? last);
  return wentOn && !mayHaveFailed && holdsIn(before, earlier) ? `its until held in round ${earlier}` : undefined;
}

/** `status` is that of the block or the run that the handlers belong to. */
export function problemsOfHandlers(
  owner: Handlers & { steps?: PipelineStep[] },
  suffix: string,
  status: StepStatus | RunStatus,
  { now, started, falseIfs }: Seen,
): string[] {
  const { steps = [], onFailure = [], finally: last = [] } = owner;
  const handlers = [...onFailure, ...last];
  const states = now.statesOf(handlers, suffix);
  if (!states) return [];
  const statusOf = ({ id }: PipelineStep): StepStatus | undefined => states.get(id)?.status;
  const isOver = (handler: PipelineStep): boolean => statusOf(handler) !== 'pending' && statusOf(handler) !== 'running';
  const hasFailed = (handler: PipelineStep): boolean =>
    statusOf(handler) === 'failed' && !handler.config.continueOnFail;

  const problemOf = (handler: PipelineStep, index: number): string | undefined => {
    const { undoes, extras } = handler.config;
    const isForFailure = onFailure.includes(handler);
    if (!isOver(handler) && (status === 'completed' || status === 'failed')) return `what it belongs to has ${status}`;
    if (statusOf(handler) === 'pending') return undefined;
    const awaited = handlers.slice(0, index).find((earlier) => !isOver(earlier));
    if (awaited) return `it comes after "${awaited.id}"`;
    if (now.hasRunning(steps, suffix)) return 'a step is still running';
    if (statusOf(handler) === 'skipped') {
      const isWanted = !isForFailure || (status === 'failed' && !last.some(hasFailed));
      const maySkip = falseIfs.has(handler.id + suffix) || extras?.runWhen !== undefined || undoes !== undefined;
      return isWanted && !maySkip ? 'nothing skips it' : undefined;
    }
    if (undoes !== undefined && !started.has(undoes)) return `"${undoes}" never began`;
    return status === 'completed' && (isForFailure || hasFailed(handler))
      ? 'what it belongs to has completed'
      : undefined;
  };
  return handlers.flatMap((handler, index) => {
    const problem = problemOf(handler, index);
    return problem ? `"${handler.id}${suffix}" is ${statusOf(handler)}, but ${problem}` : [];
  });
}
