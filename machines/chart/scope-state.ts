// Builds the outermost states of a scope's chart, which say how the scope starts and ends.
import type { StateConfig } from './state-config.ts';

/** A step whose failure is not tolerated leads here, in a scope that ends at once or in one that unwinds. */
export const failureTargets = { atOnce: '#run failed', unwinding: '#run ending' } as const;

const stepEvents: StateConfig['on'] = {
  'step.began': { actions: 'recordBeginning' },
  'step.progress': { actions: 'recordProgress' },
  'step.cost': { actions: 'addCost' },
  'step.answered': { actions: 'takeAnswer' },
  'event.received': { actions: 'takeEvent' },
  'task.ended': { actions: 'takeTaskOutcome' },
};

const finalStates = Object.fromEntries(
  ['completed', 'failed', 'cancelled'].map((status): [string, StateConfig] => [
    status,
    { id: `run ${status}`, type: 'final', entry: 'closeSteps' },
  ]),
);

const start = { target: 'running', actions: 'enterAtTrigger' };

/** A template with no blocks and no handlers ends in the same instant as its outcome is known. */
export function endingAtOnce(steps: StateConfig): StateConfig {
  return {
    initial: 'queued',
    on: {
      'run.cancelled': { target: '.cancelled' },
      'run.failed': { target: '.failed', actions: 'failRun' },
      'run.finished': { target: '.completed', actions: 'recordResults' },
      ...stepEvents,
    },
    states: {
      queued: { on: { 'run.started': start } },
      running: { ...steps, onDone: { target: 'completed' }, on: { 'terminal.reached': { target: 'completed' } } },
      ...finalStates,
    },
  };
}

/** Any other scope unwinds: it waits for the blocks inside it to stop, runs its handlers, and only then ends. */
export function unwinding(steps: StateConfig, handlers: StateConfig | undefined): StateConfig {
  const stops = (target: string): StateConfig['on'] => ({
    'run.cancelled': { target, actions: 'takeCancel' },
    'run.failed': { target, actions: 'failRun' },
    'frame.stop': { target, actions: 'stopScope' },
  });
  const byOutcome = Object.keys(finalStates).map((outcome) => ({
    guard: { type: 'hasOutcomeOf', params: { outcome } },
    target: outcome,
  }));
  return {
    initial: 'queued',
    on: {
      'run.cancelled': { actions: 'countCancel' },
      'run.aborted': { target: '.ended', actions: 'abortScope' },
      'frame.ended': { actions: 'takeFrameEnd' },
      ...stepEvents,
    },
    states: {
      // A retry of a scope whose steps had all finished has only its handlers to run again.
      queued: { on: { 'run.started': [{ guard: 'hasFinishedSteps', target: 'ending' }, start], ...stops('ended') } },
      running: {
        ...steps,
        onDone: { target: 'ending' },
        on: {
          'terminal.reached': { target: 'ending' },
          'run.finished': { target: 'ending', actions: 'recordLastResults' },
          ...stops('ending'),
        },
      },
      ending: {
        id: 'run ending',
        entry: 'beginEnding',
        always: { guard: 'haveBlocksStopped', actions: 'takeBlockFailures', target: handlers ? 'handling' : 'ended' },
      },
      ...(handlers && { handling: { ...handlers, onDone: { target: 'ended' } } }),
      ended: { always: byOutcome },
      ...finalStates,
    },
  };
}
