import { type Chart, nextTimer, type RunSnapshot } from '../chart/chart.ts';
import { commitsStart, type IndexedStep } from '../chart/chart-step.ts';
import { hasSettled, readerOf, recordOf } from '../chart/context.ts';
import type { RunEvent } from '../chart/events.ts';
import { isOneOf, lookUp } from '../lookup.ts';
import type { Goal } from './goals.ts';
import { type Move, type Script, scriptedError } from './script.ts';

/** Every test path starts at this simulated time. */
export const startTime = Date.UTC(2025, 0, 1);

/** A scripted failure at this attempt is final, or a large `maxAttempts` would make a path of any length. */
const maxAttempts = 10;

/**
 * A position is a run between two moves of a test path. Every body that should be executing is, and none has returned.
 */
export interface Position {
  run: RunSnapshot;
  seq: number;
  now: number;
  move: Move;
  previous?: Position;
  /** The move reached these goals. */
  goals: Goal[];
}

/** Predicts a test path by sending the compiled chart the events that an engine would send for each move. */
export class PathModel {
  readonly chart: Chart;
  readonly script: Script;

  constructor(chart: Chart, script: Script) {
    this.chart = chart;
    this.script = script;
  }

  /**
   * Returns the position after a move. Only a start has no previous position. Throws if a reducer refuses the move's
   * writes.
   */
  play(previous: Position | undefined, move: Move): Position {
    const first = previous?.run ?? this.chart.begin(move.type === 'start' ? move.input : {});
    const now = (move.type === 'wait' ? nextTimer(first)?.dueAt : undefined) ?? previous?.now ?? startTime;
    const position: Position = { run: first, seq: previous?.seq ?? 0, now, move, previous, goals: [] };
    const send = (event: RunEvent): void => {
      position.run = this.chart.advance(position.run, { ...event, seq: ++position.seq, at: now });
    };
    for (const event of eventsOf(move)) send(event);
    for (let due = nextTimer(position.run); due && due.dueAt <= now; due = nextTimer(position.run)) {
      if (due.timer === 'timeout') position.goals.push({ kind: 'timeout', stepId: due.step });
      send({ type: 'timer.fired', step: due.step, timer: due.timer });
    }
    for (const { id } of stepsAboutToBegin(this.chart, position.run)) send({ type: 'step.began', step: id });
    position.goals.push(...this.#goalsBetween(first, position.run, move));
    return position;
  }

  /** Returns the steps whose bodies are executing, the earliest timeout first, so that the others can wait for it. */
  executing({ run }: Position): IndexedStep[] {
    const timeouts = new Map(
      run.timers.filter(({ timer }) => timer === 'timeout').map((each) => [each.step, each.dueAt]),
    );
    const timeout = ({ id }: IndexedStep): number => timeouts.get(id) ?? Number.MAX_SAFE_INTEGER;
    const steps = this.chart.steps.all.filter((step) => recordOf(run.context, step).call !== undefined);
    return steps.sort((a, b) => timeout(a) - timeout(b));
  }

  /** Returns the moves of one executing step. Without a step, the only move is to let time pass. */
  movesOf({ run }: Position, step: IndexedStep | undefined): Move[] {
    if (!step) return run.timers.length > 0 ? [{ type: 'wait' }] : [];
    const { attempts = 0 } = recordOf(run.context, step);
    const fail: Move = { type: 'fail', step: step.id, retry: attempts < maxAttempts };
    const timeOut: Move[] = step.timeoutMs !== undefined && attempts === 1 ? [{ type: 'wait' }] : [];
    return [...this.script.finishesOf(step.id), fail, ...timeOut];
  }

  /**
   * Returns a short key for a position, with only what can still matter about each step. XState's own serialisation
   * holds the whole context. Its times and outputs would make every position distinct, at a cost that grows with the
   * state.
   */
  signature({ run: { context } }: Position): string {
    const letters = this.chart.steps.all.map((step) => {
      const record = recordOf(context, step);
      if (hasSettled(record)) return '.';
      if (record.status !== 'pending') return `${record.call === undefined ? '-' : '+'}${record.attempts}`;
      return step.runWhen && !isOneOf(lookUp(readerOf(context), step.runWhen.key), step.runWhen.in) ? 's' : 'p';
    });
    return letters.join('');
  }

  #goalsBetween(before: RunSnapshot, after: RunSnapshot, move: Move): Goal[] {
    const goals: Goal[] = [];
    for (const step of this.chart.steps.all) {
      const { status, route, attempts = 0, skippedAt } = recordOf(after.context, step);
      if (status === recordOf(before.context, step).status) continue;
      const stepId = step.id;
      if (skippedAt !== undefined) goals.push({ kind: 'skip', stepId });
      if (status === 'failed' && move.type === 'fail') goals.push({ kind: 'failure', stepId });
      if (status !== 'completed') continue;
      goals.push({ kind: step.kind === 'trigger' ? 'trigger' : 'step', stepId });
      if (route !== undefined) goals.push({ kind: 'route', stepId, route });
      if (attempts > 1) goals.push({ kind: 'retry', stepId });
    }
    return goals;
  }
}

/** Returns the steps whose bodies will begin as soon as the engine has committed their start. */
export function stepsAboutToBegin({ steps }: Chart, { context }: RunSnapshot): IndexedStep[] {
  return steps.all.filter((step) => {
    const { call, began } = recordOf(context, step);
    return call !== undefined && !began && commitsStart(step);
  });
}

function eventsOf(move: Move): RunEvent[] {
  switch (move.type) {
    case 'start':
      return [{ type: 'run.created', entry: move.entry, unregistered: [], dryRun: false }, { type: 'run.started' }];
    case 'finish': {
      const { step, writes, route } = move;
      return [{ type: move.endsRun ? 'run.finished' : 'step.done', results: [{ step, writes, route }] }];
    }
    case 'fail':
      return [{ type: 'step.failed', step: move.step, error: scriptedError, retry: move.retry }];
    case 'wait':
      return [];
  }
}
