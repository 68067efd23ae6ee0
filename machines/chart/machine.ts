import { type AnyStateMachine, assign, createMachine, raise } from 'xstate';
import type { JsonObject } from '../json.ts';
import * as attempts from './attempts.ts';
import * as blocks from './blocks.ts';
import type { IndexedStep, StepTable } from './chart-step.ts';
import type { Failure } from './context.ts';
import { initialContext, isBehind, isOpen, type RunContext, recordOf, type StepRecord, updateStep } from './context.ts';
import { isDecided } from './edges.ts';
import * as ending from './ending.ts';
import type { ChartEvent } from './events.ts';
import { takeInspection } from './recorded-files.ts';
import type { StateConfig } from './state-config.ts';
import type { Implementation, TransitionCache } from './transition-cache.ts';
import * as waiting from './waiting.ts';

interface Args {
  context: RunContext;
  event: ChartEvent;
}

interface StepParams {
  step: string;
}

type EventOf<Type> = Extract<ChartEvent, { type: Type }>;
type Results = EventOf<'step.done'>;

/**
 * Creates the XState machine for a compiled config, with the guards, actions and delays that the config names. Stored
 * charts hold these names, so a name and its meaning must never change. With `cache`, it is told of each call.
 */
export function createRunMachine(config: StateConfig, table: StepTable, cache?: TransitionCache): AnyStateMachine {
  const context = ({ input }: { input?: JsonObject }): RunContext => initialContext(table, input ?? {});
  const delayOf = (args: Args): number => args.context.delayMs ?? Number.POSITIVE_INFINITY;
  const delay = cache?.delay(delayOf) ?? delayOf;
  const guards = Object.entries(guardsFor(table)).map(([name, guard]) => [name, cache?.guard(guard) ?? guard]);
  // A config that was read from storage has no static type for XState to check its names against.
  return createMachine(
    { ...config, context } as never,
    {
      guards: Object.fromEntries(guards),
      actions: actionsFor(table, cache),
      delays: { backoff: delay, deadline: delay, recovery: delay, round: delay },
    } as never,
  );
}

function guardsFor(table: StepTable): Record<string, Implementation<boolean>> {
  const record = (context: RunContext, id: string): StepRecord => recordOf(context, table.get(id));
  const ofStep =
    (test: (record: StepRecord) => boolean) =>
    ({ context }: Args, { step }: StepParams): boolean =>
      test(record(context, step));
  const hasStopped = ({ block }: StepRecord): boolean => !block?.open.length;
  const isAbout = ({ event }: Args, { step }: StepParams): boolean => 'step' in event && event.step === step;

  return {
    isAbout,
    isOpen: ofStep(isOpen),
    hasSettled: ofStep(isBehind),
    hasOutcome: ofStep(({ outcome }) => outcome !== undefined),
    isSleeping: ofStep(({ wait }) => wait?.kind === 'time'),
    hasDeadline: ofStep(({ wait }) => wait?.deadline !== undefined),
    isDecided: ({ context }, { step }: StepParams) => isDecided(table, context, table.get(step)),
    chose: ({ context }, { step, route }: StepParams & { route: string }) => record(context, step).route === route,
    hasResult: ({ event }, { step }: StepParams) => (event as Results).results.some((result) => result.step === step),
    endsBranches: ({ context, event }, { steps }: { steps: string[] }) => {
      const done = new Set((event as Results).results.map(({ step }) => step));
      return steps.every((step) => done.has(step) || isBehind(record(context, step)));
    },
    mayRetry: ({ context, event }, { step }: StepParams) => {
      if (event.type === 'step.failed' && (event.step !== step || !event.retry)) return false;
      return (record(context, step).attempts ?? 0) < table.get(step).retry.maxAttempts;
    },
    mayRecover: (args, params: StepParams) =>
      isAbout(args, params) &&
      attempts.mayRecover(record(args.context, params.step), table.get(params.step), args.event),

    isFailing: ofStep(({ block }) => block?.failure !== undefined),
    hasNoOpenFrame: ofStep(hasStopped),
    hasStoppedAtGuard: ofStep((each) => hasStopped(each) && each.block?.failure?.isGuard === true),
    mayRetryBlock: ({ context }, { step }: StepParams) => {
      const each = record(context, step);
      return hasStopped(each) && blocks.mayRetryBlock(each, table.get(step));
    },
    untilHolds: (args, params: StepParams) =>
      isAbout(args, params) && (args.event as EventOf<'round.judged'>).unmet === undefined,
    hasRoundsLeft: (args, params: StepParams) =>
      isAbout(args, params) && blocks.hasRoundsLeft(record(args.context, params.step)),
    pausesBetweenRounds: ({ context }) => Boolean(context.delayMs),

    haveBlocksStopped: ({ context }) => !ending.hasOpenFrames(table, context),
    hasFinishedSteps: ({ context }) => context.hasFinishedSteps === true,
    hasOutcomeOf: ({ context }, { outcome }: { outcome: string }) =>
      outcome === (context.error === null ? context.outcome : 'failed'),
  };
}

function actionsFor(table: StepTable, cache: TransitionCache | undefined): Record<string, unknown> {
  /** Makes an action that changes the context. The event's stamp is copied into the context first. */
  const change = <Event extends ChartEvent, Params = undefined>(
    apply: (context: RunContext, event: Event, params: Params) => RunContext,
  ): unknown => {
    const action = ({ context, event }: Args, params: unknown): RunContext => {
      const { seq = context.seq, at = context.now } = event;
      const stamped = seq === context.seq && at === context.now ? context : { ...context, seq, now: at };
      return apply(stamped, event as Event, params as Params);
    };
    return assign(cache?.action(action) ?? action);
  };
  /** Makes an action for the step that the action's parameters name. */
  const onStep = (apply: (context: RunContext, step: IndexedStep, event: ChartEvent) => RunContext): unknown =>
    change((context, event, { step }: StepParams) => apply(context, table.get(step), event));
  /** Makes an action for the step that the event names. */
  const onEvent = <Type extends Extract<ChartEvent, StepParams>['type']>(
    apply: (context: RunContext, step: IndexedStep, event: EventOf<Type>) => RunContext,
  ): unknown => change((context, event: EventOf<Type>) => apply(context, table.get((event as StepParams).step), event));
  const errorOf = (event: ChartEvent, step: IndexedStep): string =>
    event.type === 'step.failed' ? event.error : `It timed out after ${step.timeoutMs} ms (timeoutMs)`;
  const failureOf = (event: ChartEvent, step: IndexedStep): Failure => ({
    error: errorOf(event, step),
    steps: [],
    mayRetry: event.type === 'step.failed' ? event.retry : step.idempotent && !step.block?.holdsNonIdempotent,
  });
  const withUpload = (context: RunContext, step: IndexedStep, event: ChartEvent): RunContext =>
    event.type === 'step.failed' && event.upload ? updateStep(context, step, { upload: event.upload }) : context;
  const failureIn = (context: RunContext, step: IndexedStep): Failure =>
    blocks.blockOf(context, step).failure as Failure;
  const countCancel = (context: RunContext, { by }: EventOf<'run.cancelled'>): RunContext =>
    by ? context : { ...context, cancels: (context.cancels ?? 0) + 1 };

  return {
    enterAtTrigger: change((context) => attempts.enterAtTrigger(table, context)),
    closeSteps: change((context) => attempts.closeSteps(table, context)),
    failRun: change((context, { error }: EventOf<'run.failed'>) => ({ ...context, error })),
    // The zero delay lets everything else that this event decides, such as a skip that spreads, happen before the run
    // ends.
    endRunShortly: raise({ type: 'terminal.reached' }, { delay: 0 }),

    startOrSkip: onStep((context, step) => attempts.startOrSkip(table, context, step)),
    skipOtherRoutes: change((context, _, params: StepParams & { branches: { route: string; steps: string[] }[] }) => {
      const chosen = recordOf(context, table.get(params.step)).route;
      const others = params.branches.filter(({ route }) => route !== chosen).flatMap(({ steps }) => steps);
      return attempts.skip(
        context,
        others.map((id) => table.get(id)),
      );
    }),
    startAttempt: onStep(attempts.startAttempt),
    callBody: onStep(attempts.callBody),
    recordResults: change((context, { results }: Results) => attempts.recordResults(table, context, results)),
    backOff: onStep((context, step, event) =>
      attempts.backOff(
        withUpload(context, step, event),
        step,
        errorOf(event, step),
        event.type === 'step.failed' ? event.retryAfterMs : 0,
      ),
    ),
    failStep: onStep((context, step, event) =>
      attempts.failStep(withUpload(context, step, event), step, failureOf(event, step)),
    ),
    awaitRecovery: onStep(attempts.awaitRecovery),
    giveUp: onStep(attempts.giveUp),

    recordBeginning: onEvent((context, step) => updateStep(context, step, { began: true })),
    takeInspection: onEvent<'step.inspected'>(takeInspection),
    recordProgress: onEvent<'step.progress'>((context, step, { progress }) => updateStep(context, step, { progress })),
    addCost: onEvent<'step.cost'>((context, step, { cents, tokens }) => {
      const add = (to: { costCents?: number; tokens?: number }): { costCents: number; tokens: number } => ({
        costCents: (to.costCents ?? 0) + cents,
        tokens: (to.tokens ?? 0) + tokens,
      });
      return { ...updateStep(context, step, add(recordOf(context, step))), ...add(context) };
    }),

    suspend: onEvent<'step.suspended'>(waiting.suspend),
    wake: onStep(waiting.wake),
    takeEvent: change((context, { event, step }: EventOf<'event.received'>) =>
      waiting.takeEvent(table, context, event, step),
    ),
    takeVote: onEvent<'step.voted'>(waiting.takeVote),
    takeAnswer: onEvent<'step.answered'>(waiting.takeAnswer),
    takeTaskOutcome: onEvent<'task.ended'>((context, step, { outcome }) =>
      waiting.takeTaskOutcome(context, step, outcome),
    ),
    tripSuspensionGuard: onStep((context, step) =>
      attempts.failStep(
        context,
        step,
        attempts.guardFailure(waiting.suspensionGuardReason(recordOf(context, step).wait)),
      ),
    ),

    skipAsDecided: onEvent<'step.skipped'>(attempts.skipAsDecided),
    beginBlock: onEvent<'block.began'>((context, step, { items }) => blocks.beginBlock(context, step, items)),
    takeFrameEnd: onEvent<'frame.ended'>(blocks.takeFrameEnd),
    awaitVerdict: onStep((context, step) => updateStep(context, step, { deciding: 'until' })),
    awaitOutput: onStep((context, step) => updateStep(context, step, { deciding: 'output' })),
    noteUnmet: onEvent<'round.judged'>((context, step, { unmet = '' }) => blocks.noteUnmet(context, step, unmet)),
    runOutOfRounds: onEvent<'round.judged'>((context, step, { unmet = '' }) =>
      blocks.runOutOfRounds(context, step, unmet),
    ),
    startRound: onStep(blocks.startRound),
    stopBlock: onStep((context, step, event) => blocks.stopBlock(context, step, failureOf(event, step))),
    backOffBlock: onStep((context, step) =>
      attempts.backOff(blocks.clearFailure(context, step), step, failureIn(context, step).error),
    ),
    restartBlock: onStep(attempts.restartBlock),
    failBlock: onStep((context, step) => attempts.failStep(context, step, failureIn(context, step))),

    recordLastResults: change((context, { results }: Results) =>
      results.reduce(
        (before, { step }) => updateStep(before, table.get(step), { endedScope: true }),
        attempts.recordResults(table, context, results),
      ),
    ),
    countCancel: change(countCancel),
    takeCancel: change((context, event: EventOf<'run.cancelled'>) =>
      ending.stopScope(countCancel(context, event), undefined),
    ),
    stopScope: change((context, { error }: EventOf<'frame.stop'>) => ending.stopScope(context, error)),
    abortScope: change((context, { error }: EventOf<'run.aborted'>) => ending.abortScope(context, error)),
    takeBlockFailures: change((context) => ending.takeBlockFailures(table, context)),
    beginEnding: change((context) => ending.beginEnding(table, context)),
  };
}
