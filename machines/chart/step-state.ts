import type { ChartStep } from './chart-step.ts';

type Named = string | { type: string; params: object };

interface TransitionConfig {
  guard?: Named;
  actions?: Named;
  target?: string;
}

type Transitions = TransitionConfig | TransitionConfig[];

/** This is the part of XState's config that our charts use. All of it is JSON. */
export interface StateConfig {
  id?: string;
  description?: string;
  type?: 'parallel' | 'final';
  meta?: { step: string; kind: string };
  tags?: StateTag[];
  initial?: string;
  entry?: Named | Named[];
  always?: Transitions;
  on?: Record<string, Transitions>;
  after?: Record<string, Transitions>;
  onDone?: TransitionConfig;
  states?: Record<string, StateConfig>;
}

/** `calling` means that a node must execute the step's body. `pausing` means that one must do so after a delay. */
export type StateTag = 'calling' | 'pausing';

const failedRun = '#run failed';

/**
 * Builds the state of one step. The step starts or is skipped when the state is entered, or with `waits`, once its
 * sources allow that. When the step has settled, the chart moves on to `next`.
 */
export function stepState(step: ChartStep, { waits, next }: { waits: boolean; next: string }): StateConfig {
  const named = (type: string): Named => ({ type, params: { step: step.id } });
  const state: StateConfig = {
    meta: { step: step.id, kind: step.kind },
    always: { guard: named('hasSettled'), target: next },
  };
  if (step.kind === 'trigger') return state;

  const work = step.kind === 'terminal' ? terminalStates(named) : bodyStates(step, named, next);
  if (!waits) return { ...state, entry: named('startOrSkip'), ...work };
  const waiting = { always: { guard: named('isDecided'), actions: named('startOrSkip'), target: work.initial } };
  return { ...state, ...work, initial: 'waiting', states: { waiting, ...work.states } };
}

function terminalStates(named: (type: string) => Named): StateConfig {
  return {
    initial: 'deciding',
    states: {
      deciding: { always: { guard: named('isOpen'), target: 'reached' } },
      reached: { entry: 'endRunShortly' },
    },
  };
}

function bodyStates(step: ChartStep, named: (type: string) => Named, next: string): StateConfig {
  const retries = step.retry.maxAttempts > 1;
  const afterFailure = step.continueOnFail ? next : failedRun;
  const retry = (target: string): TransitionConfig => ({ guard: named('mayRetry'), actions: named('backOff'), target });
  const on = {
    'step.done': { guard: named('hasResult'), actions: 'recordResults', target: next },
    'step.failed': [
      ...(retries ? [retry('.backoff')] : []),
      { guard: named('isAbout'), actions: named('failStep'), target: afterFailure },
    ],
  };
  const attempt = attemptStates(named);
  const backoff = (target: string): Record<string, StateConfig> =>
    retries ? { backoff: { tags: ['pausing'], after: { backoff: { actions: named('startAttempt'), target } } } } : {};
  if (step.timeoutMs === undefined) return { on, initial: 'running', states: { ...attempt, ...backoff('running') } };

  // A timeout counts from the start of the body, which may first have to wait for a worker slot.
  const began = { guard: named('isAbout'), actions: 'recordBeginning', target: 'attempt' };
  const timedOut = [
    ...(retries && step.idempotent ? [retry('backoff')] : []),
    { actions: named('failStep'), target: afterFailure },
  ];
  return {
    on,
    initial: 'ready',
    states: {
      ready: { tags: ['calling'], on: { 'step.began': began } },
      attempt: { initial: 'running', states: attempt, after: { [step.timeoutMs]: timedOut } },
      ...backoff('ready'),
    },
  };
}

function attemptStates(named: (type: string) => Named): Record<string, StateConfig> {
  return {
    running: {
      tags: ['calling'],
      on: {
        'step.suspended': { guard: named('isAbout'), actions: 'suspend', target: 'suspended' },
        'step.interrupted': [
          { guard: named('mayRecover'), actions: named('awaitRecovery'), target: 'recovering' },
          { guard: named('isAbout'), actions: named('giveUp'), target: failedRun },
        ],
      },
    },
    suspended: {
      always: { guard: named('hasOutcome'), actions: named('callBody'), target: 'running' },
      after: {
        deadline: [
          { guard: named('isSleeping'), actions: named('wake') },
          { guard: named('hasDeadline'), actions: named('tripSuspensionGuard'), target: failedRun },
        ],
      },
    },
    recovering: { tags: ['pausing'], after: { recovery: { actions: named('callBody'), target: 'running' } } },
  };
}
