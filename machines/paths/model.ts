import { type Chart, nextTimer, type RunSnapshot } from '../chart/chart.ts';
import { commitsStart, hasBody } from '../chart/chart-step.ts';
import { hasSettled, type RunContext, readerOf, recordOf } from '../chart/context.ts';
import type { FramedEvent } from '../chart/events.ts';
import { activeFrames, frameIn, rootFrame, type StepInstance } from '../chart/frame.ts';
import { isOneOf, lookUp } from '../lookup.ts';
import { blockEntry } from '../template/scopes.ts';
import type { Goal, GoalKind } from './goals.ts';
import { type Answer, type Move, type Question, scriptedError } from './moves.ts';
import type { Script } from './script.ts';

/** Every test path starts at this simulated time. */
export const startTime = Date.UTC(2025, 0, 1);

/** A scripted failure at this attempt is final, or a large `maxAttempts` would make a path of any length. */
const maxAttempts = 10;

/**
 * A position is a run between two moves of a test path. Either it has a question, or every body that should be executing
 * is, and none has returned.
 */
export interface Position {
  run: RunSnapshot;
  seq: number;
  now: number;
  move: Move;
  previous?: Position;
  /** The next move must answer this. */
  question?: Question;
  /** The move reached these goals. */
  goals: Goal[];
}

/**
 * Gives the event for which the run's first undecided step waits, or the question that must be answered first. It gives
 * undefined if no step waits for a decision.
 */
export type Decide = (run: RunSnapshot, answer?: Answer) => FramedEvent | Question | undefined;

/** Predicts a test path by sending the compiled chart the events that an engine would send for each move. */
export class PathModel {
  readonly chart: Chart;
  readonly script: Script;
  readonly #decide: Decide;

  constructor(chart: Chart, script: Script, decide: Decide) {
    this.chart = chart;
    this.script = script;
    this.#decide = decide;
  }

  /**
   * Returns the position after a move. Only a start has no previous position. Throws if a reducer refuses the move's
   * writes.
   */
  play(previous: Position | undefined, move: Move): Position {
    const first = previous?.run ?? this.chart.begin(move.type === 'start' ? move.input : {});
    const now = (move.type === 'wait' ? nextTimer(first)?.dueAt : undefined) ?? previous?.now ?? startTime;
    const position: Position = { run: first, seq: previous?.seq ?? 0, now, move, previous, goals: [] };
    // A frame can end and be dropped within one move, so each is looked at as it changes.
    const changed = new Map<string, RunContext>();
    let compared = first;
    const noteChanges = (): void => {
      for (const [frame, context] of changed) position.goals.push(...this.#goalsIn(frame, compared, context, move));
      changed.clear();
      compared = position.run;
    };
    const send = (event: FramedEvent): void => {
      const entry = { ...event, seq: ++position.seq, at: now };
      position.goals.push(...this.#goalsOfEvent(position.run, event, move));
      position.run = this.chart.advance(position.run, entry, (frame, _, { context }) => changed.set(frame, context));
    };
    for (const event of eventsOf(move)) send(event);
    for (;;) {
      const decision = this.#decide(position.run, move.type === 'answer' ? move : undefined);
      const due = nextTimer(position.run);
      if (decision) noteChanges();
      if (decision && 'field' in decision) position.question = decision;
      else if (decision) send(decision);
      else if (due && due.dueAt <= now)
        send({ type: 'timer.fired', step: due.step, timer: due.timer, frame: due.frame });
      else break;
      if (position.question) break;
    }
    for (const { frame, step } of position.question ? [] : stepsAboutToBegin(this.chart, position.run)) {
      send({ type: 'step.began', step: step.id, frame });
    }
    noteChanges();
    return position;
  }

  /** Returns the steps whose bodies are executing, the earliest timeout first, so that the others can wait for it. */
  executing({ run }: Position): StepInstance[] {
    const timeout = ({ frame, step }: StepInstance): number =>
      frameIn(run, frame)?.timers.find((each) => each.timer === 'timeout' && each.step === step.id)?.dueAt ??
      Number.MAX_SAFE_INTEGER;
    const open = this.chart.instances(run).filter(({ record }) => record.call !== undefined);
    return open.sort((a, b) => timeout(a) - timeout(b));
  }

  /** Returns the moves of one executing step. Without a step, the only move is to let time pass. */
  movesOf({ run, question }: Position, instance: StepInstance | undefined): readonly Move[] {
    if (question) return this.script.answersTo(question);
    const timer = nextTimer(run);
    if (!instance) return timer ? [{ type: 'wait' }] : [];
    const { frame, step, record } = instance;
    const { attempts = 0 } = record;
    const fail: Move = { type: 'fail', ...this.script.placeOf(step.id, frame), retry: attempts < maxAttempts };
    const timed = timer?.timer === 'timeout' ? this.instanceAt(run, timer) : undefined;
    const timesOut =
      (step.timeoutMs !== undefined && attempts === 1) || (timed?.step.block && timed.record.attempts === 1);
    return [...this.script.finishesOf(step.id, frame), fail, ...(timesOut ? [{ type: 'wait' } as const] : [])];
  }

  /** Returns a step as it is in a frame, or undefined if the frame is gone. */
  instanceAt(
    run: RunSnapshot,
    { frame = rootFrame, step: id }: { frame?: string; step: string },
  ): StepInstance | undefined {
    const step = this.chart.scopes.of(frame).steps.get(id);
    const snapshot = frameIn(run, frame);
    return snapshot && { frame, step, record: recordOf(snapshot.context, step) };
  }

  /**
   * Returns a short key for a position, with only what can still matter about each step. XState's own serialisation
   * holds the whole context. Its times and outputs would make every position distinct, at a cost that grows with the
   * state.
   */
  signature({ run }: Position): string {
    const frames = activeFrames(run).map(([frame, { context }]) => {
      const letters = this.chart.scopes.of(frame).steps.all.map((step) => {
        const record = recordOf(context, step);
        const { status, route, call, attempts, deciding, block } = record;
        // How a step of a block has settled can decide the block's `until`.
        if (hasSettled(record)) return frame === rootFrame ? '.' : `(${status} ${route})`;
        if (status !== 'pending') {
          return `${call === undefined ? '-' : '+'}${attempts}${deciding ?? ''}${block ? `/${block.next}` : ''}`;
        }
        return step.runWhen && !isOneOf(lookUp(readerOf(context), step.runWhen.key), step.runWhen.in) ? 's' : 'p';
      });
      return `${frame} ${context.outcome ?? ''} ${Object.keys(context.starts ?? {})} ${letters.join('')}`;
    });
    return frames.join('\n');
  }

  #goalsOfEvent(run: RunSnapshot, event: FramedEvent, move: Move): Goal[] {
    if (!('step' in event) || event.step === undefined) return [];
    const stepId = event.step;
    const goal = (kind: GoalKind, applies = true): Goal[] => (applies ? [{ kind, stepId }] : []);
    const isAnswered = move.type === 'answer' && move.step === stepId && move.frame === (event.frame ?? rootFrame);
    const { step, record } = this.instanceAt(run, { frame: event.frame, step: stepId }) ?? {};
    switch (event.type) {
      case 'timer.fired':
        return goal('timeout', event.timer === 'timeout');
      case 'step.skipped':
        return isAnswered ? goal('if') : goal('skip', step?.runWhen !== undefined);
      case 'block.began':
        return isAnswered && move.field === 'each'
          ? [...goal('items', move.value > 1), ...goal('empty', move.value === 0)]
          : [];
      case 'round.judged': {
        const { next = 0, maxRounds = 0 } = record?.block ?? {};
        if (event.unmet === undefined) return [];
        return next > maxRounds ? goal('lastRound') : goal('round', next === 2);
      }
      default:
        return [];
    }
  }

  #goalsIn(frame: string, before: RunSnapshot, after: RunContext, move: Move): Goal[] {
    const goals: Goal[] = [];
    const earlier = frameIn(before, frame)?.context ?? { steps: [] };
    for (const step of this.chart.scopes.of(frame).steps.all) {
      const { status, route, attempts = 0, skippedAt } = recordOf(after, step);
      if (status === recordOf(earlier, step).status || step.id === blockEntry) continue;
      const stepId = step.id;
      if (skippedAt !== undefined && !step.decidesStart) goals.push({ kind: 'skip', stepId });
      if (status === 'failed' && move.type === 'fail' && hasBody(step)) goals.push({ kind: 'failure', stepId });
      if (status !== 'completed') continue;
      goals.push({ kind: step.kind === 'trigger' ? 'trigger' : 'step', stepId });
      if (route !== undefined) goals.push({ kind: 'route', stepId, route });
      if (attempts > 1) goals.push({ kind: 'retry', stepId });
    }
    return goals;
  }
}

/** Returns the steps whose bodies will begin as soon as the engine has committed their start. */
export function stepsAboutToBegin(chart: Chart, run: RunSnapshot): StepInstance[] {
  return chart
    .instances(run)
    .filter(({ step, record }) => record.call !== undefined && !record.began && commitsStart(step));
}

function eventsOf(move: Move): FramedEvent[] {
  switch (move.type) {
    case 'start':
      return [{ type: 'run.created', entry: move.entry, unregistered: [], dryRun: false }, { type: 'run.started' }];
    case 'finish': {
      const { step, frame, writes, route } = move;
      return [{ type: move.endsRun ? 'run.finished' : 'step.done', frame, results: [{ step, writes, route }] }];
    }
    case 'fail':
      return [{ type: 'step.failed', step: move.step, frame: move.frame, error: scriptedError, retry: move.retry }];
    default:
      return [];
  }
}
