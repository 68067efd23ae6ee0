import { type ChartStep, inspectsFiles } from './chart-step.ts';
import type { Named, StateConfig, StepPlace, TransitionConfig } from './state-config.ts';

/**
 * Builds the states of a block. What the block holds runs in child frames, each an actor of the block's own chart. These
 * states decide when frames start, and what their ends mean.
 */
export function blockStates(step: ChartStep, { id, next, failed }: StepPlace): StateConfig {
  const named = (type: string): Named => ({ type, params: { step: step.id } });
  const stopping = `stopping ${id}`;
  const stop = (guard?: Named): TransitionConfig => ({ guard, actions: named('stopBlock'), target: `#${stopping}` });
  const retries = step.retry.maxAttempts > 1;
  const repeats = step.block?.type === 'repeat';

  const attempt: StateConfig = {
    initial: inspectsFiles(step) ? 'inspecting' : 'beginning',
    ...(step.timeoutMs !== undefined && { after: { [step.timeoutMs]: stop() } }),
    states: {
      ...(inspectsFiles(step) && {
        inspecting: {
          tags: ['calling'],
          on: { 'step.inspected': { guard: named('isAbout'), actions: 'takeInspection', target: 'beginning' } },
        },
      }),
      beginning: {
        tags: ['deciding'],
        on: { 'block.began': { guard: named('isAbout'), actions: 'beginBlock', target: 'open' } },
      },
      open: {
        always: [
          { guard: named('isFailing'), target: `#${stopping}` },
          repeats
            ? { guard: named('hasNoOpenFrame'), actions: named('awaitVerdict'), target: 'judging' }
            : { guard: named('hasNoOpenFrame'), actions: named('awaitOutput'), target: 'gathering' },
        ],
      },
      ...(repeats && roundStates(named, `#${stopping}`)),
      gathering: { tags: ['deciding'] },
    },
  };
  const afterStop: TransitionConfig[] = [
    { guard: named('hasStoppedAtGuard'), actions: named('failBlock'), target: failed },
    ...(retries ? [{ guard: named('mayRetryBlock'), actions: named('backOffBlock'), target: 'backoff' }] : []),
    { guard: named('hasNoOpenFrame'), actions: named('failBlock'), target: step.continueOnFail ? next : failed },
  ];
  return {
    on: {
      'step.done': { guard: named('hasResult'), actions: 'recordResults', target: next },
      'step.failed': stop(named('isAbout')),
    },
    initial: 'attempt',
    states: {
      attempt,
      // The frames that are still open have been told to stop, and may have handlers to run.
      stopping: { id: stopping, always: afterStop },
      ...(retries && {
        backoff: { tags: ['pausing'], after: { backoff: { actions: named('restartBlock'), target: 'attempt' } } },
      }),
    },
  };
}

function roundStates(named: (type: string) => Named, stopping: string): Record<string, StateConfig> {
  return {
    judging: {
      tags: ['deciding'],
      on: {
        'round.judged': [
          { guard: named('untilHolds'), actions: named('awaitOutput'), target: 'gathering' },
          { guard: named('hasRoundsLeft'), actions: 'noteUnmet', target: 'between' },
          { guard: named('isAbout'), actions: 'runOutOfRounds', target: stopping },
        ],
      },
    },
    between: { always: [{ guard: named('pausesBetweenRounds'), target: 'pausing' }, nextRound(named)] },
    pausing: { tags: ['pausing'], after: { round: nextRound(named) } },
  };
}

function nextRound(named: (type: string) => Named): TransitionConfig {
  return { actions: named('startRound'), target: 'open' };
}
