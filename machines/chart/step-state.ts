import { blockStates } from './block-state.ts';
import type { ChartStep } from './chart-step.ts';
import { hasBody, inspectsFiles } from './chart-step.ts';
import type { Named, StateConfig, StepPlace, TransitionConfig } from './state-config.ts';

/**
 * Builds the state of one step. The step starts or is skipped when the state is entered, or with `waits`, once its
 * sources allow that. When the step has settled, the chart moves on to `next`.
 */
export function stepState(step: ChartStep, place: StepPlace): StateConfig {
  const named = (type: string): Named => ({ type, params: { step: step.id } });
  const state: StateConfig = {
    meta: { step: step.id, kind: step.kind },
    always: { guard: named('hasSettled'), target: place.next },
  };
  if (step.kind === 'trigger') return state;

  let work = step.block
    ? blockStates(step, place)
    : hasBody(step)
      ? bodyStates(step, named, place)
      : terminalStates(named);
  if (inspectsFiles(step) && !step.block) work = afterInspection(step, work, named, place);
  if (step.decidesStart) work = afterDecision(work, named);
  if (!place.waits) return { ...state, entry: named('startOrSkip'), ...work };
  const waiting = { always: { guard: named('isDecided'), actions: named('startOrSkip'), target: work.initial } };
  return { ...state, ...work, initial: 'waiting', states: { waiting, ...work.states } };
}

/** Puts a state before a step's work, in which the step waits to be admitted or skipped. */
function afterDecision(work: StateConfig, named: (type: string) => Named): StateConfig {
  const admitting: StateConfig = {
    tags: ['deciding'],
    on: {
      'step.admitted': { guard: named('isAbout'), actions: named('startAttempt'), target: work.initial },
      'step.skipped': { guard: named('isAbout'), actions: 'skipAsDecided' },
    },
  };
  return { ...work, initial: 'admitting', states: { admitting, ...work.states } };
}

/** A body's first call is the inspection, so it needs no state for that. A terminal has no call of its own. */
function afterInspection(
  step: ChartStep,
  work: StateConfig,
  named: (type: string) => Named,
  place: StepPlace,
): StateConfig {
  const inspected = { guard: named('isAbout'), actions: 'takeInspection' };
  if (hasBody(step)) return { ...work, on: { ...work.on, 'step.inspected': inspected } };
  const inspecting: StateConfig = {
    tags: ['calling'],
    on: {
      'step.inspected': { ...inspected, target: work.initial },
      'step.failed': { guard: named('isAbout'), actions: named('failStep'), target: place.failed },
    },
  };
  return { ...work, initial: 'inspecting', states: { inspecting, ...work.states } };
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

function bodyStates(step: ChartStep, named: (type: string) => Named, { next, failed }: StepPlace): StateConfig {
  const retries = step.retry.maxAttempts > 1;
  const afterFailure = step.continueOnFail ? next : failed;
  const retry = (target: string): TransitionConfig => ({ guard: named('mayRetry'), actions: named('backOff'), target });
  const on = {
    ...(step.policy && { 'step.voted': { guard: named('isAbout'), actions: 'takeVote' } }),
    'step.done': { guard: named('hasResult'), actions: 'recordResults', target: next },
    'step.failed': [
      ...(retries ? [retry('.backoff')] : []),
      { guard: named('isAbout'), actions: named('failStep'), target: afterFailure },
    ],
  };
  const attempt = attemptStates(named, failed);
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

function attemptStates(named: (type: string) => Named, failed: string): Record<string, StateConfig> {
  return {
    running: {
      tags: ['calling'],
      on: {
        'step.suspended': { guard: named('isAbout'), actions: 'suspend', target: 'suspended' },
        'step.interrupted': [
          { guard: named('mayRecover'), actions: named('awaitRecovery'), target: 'recovering' },
          { guard: named('isAbout'), actions: named('giveUp'), target: failed },
        ],
      },
    },
    suspended: {
      always: { guard: named('hasOutcome'), actions: named('callBody'), target: 'running' },
      after: {
        deadline: [
          { guard: named('isSleeping'), actions: named('wake') },
          { guard: named('hasDeadline'), actions: named('tripSuspensionGuard'), target: failed },
        ],
      },
    },
    recovering: { tags: ['pausing'], after: { recovery: { actions: named('callBody'), target: 'running' } } },
  };
}
