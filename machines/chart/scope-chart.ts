import type { AnyStateMachine, AnyStateNode, StateValue } from 'xstate';
import type { JsonObject } from '../json.ts';
import { afterEventType, MachineStepper, withContext } from '../xstate-adapter.ts';
import { offerEventsToAddressees } from './addressing.ts';
import type { IndexedStep, StepTable } from './chart-step.ts';
import type { RunContext } from './context.ts';
import type { ChartEvent, Completion, Stamp, TimerName } from './events.ts';
import type { FrameSnapshot, Timer } from './frame.ts';
import { createRunMachine } from './machine.ts';
import { StateBag } from './state-bag.ts';
import type { StateConfig } from './state-config.ts';
import { TransitionCache } from './transition-cache.ts';

/** This is the stored form of a frame. It leaves out the run's input, which is stored once, separately. */
export interface FrameCheckpoint {
  value: StateValue;
  context: Omit<RunContext, 'input' | 'state'> & { state: JsonObject };
  timers: readonly Timer[];
}

/** An observer is told of each event that the XState machine receives, and of the snapshot that it led to. */
export type TransitionObserver = (event: ChartEvent, snapshot: FrameSnapshot) => void;

/** Drives the machine of one scope as a pure function, which takes a frame and an event and returns the next frame. */
export class ScopeChart {
  readonly config: StateConfig;
  readonly machine: AnyStateMachine;
  readonly steps: StepTable;
  /** Every scope but the template's lies inside a block, which is a step of another scope. */
  readonly parent: { scope: ScopeChart; step: IndexedStep } | undefined;
  readonly number: number;
  readonly #timersByEvent = new Map<string, Omit<Timer, 'dueAt'>>();
  readonly #timerEvents = new Map<string, string>();
  readonly #stepper: MachineStepper;
  readonly #cache = new TransitionCache();
  readonly #keyOfEvent: (event: ChartEvent) => string;

  constructor(number: number, config: StateConfig, steps: StepTable, parent: ScopeChart['parent']) {
    this.number = number;
    this.config = config;
    this.steps = steps;
    this.parent = parent;
    this.machine = createRunMachine(config, steps, this.#cache);
    this.#keyOfEvent = offerEventsToAddressees(this.machine);
    this.#findTimers(this.machine.root, '');
    this.#stepper = new MachineStepper(this.machine);
  }

  /** Returns a frame that has this context and has not started. */
  queued(context: RunContext): FrameSnapshot {
    return { machine: withContext(this.#stepper.initial, context), context, timers: [] };
  }

  /** Returns the frame after an event. Throws if a reducer refuses what the event writes. */
  take(frame: FrameSnapshot, event: ChartEvent, observe?: TransitionObserver): FrameSnapshot {
    if (event.type === 'timer.fired') {
      const timers = frame.timers.filter((timer) => keyOf(timer) !== keyOf(event));
      const { seq, at } = event as Stamp;
      const after = { type: this.#timerEvents.get(keyOf(event)), seq, at } as ChartEvent;
      return this.#send({ ...frame, timers }, after, observe);
    }
    const endsBranches = event.type === 'step.done' && this.endsBranches(frame, event.results);
    return this.#send(frame, endsBranches ? { ...event, type: 'branches.done' } : event, observe);
  }

  /** Says whether these results end every branch of a fan-out. The chart then leaves it in one cheap transition. */
  endsBranches({ machine }: FrameSnapshot, results: readonly Completion[]): boolean {
    return results.length > 1 && machine.can({ type: 'branches.done', results });
  }

  save({ machine, context, timers }: FrameSnapshot): object {
    return { value: machine.value, context: { ...context, input: undefined }, timers };
  }

  restore({ value, timers, context: stored }: FrameCheckpoint, input: JsonObject): FrameSnapshot {
    const context = { ...stored, input, state: StateBag.from(stored.state) };
    // `createActor({snapshot})` would rewrite users' objects that happen to have an `xstate$$type` key.
    return { machine: this.machine.resolveState({ value, context }), context, timers };
  }

  #send(frame: FrameSnapshot, event: ChartEvent, observe: TransitionObserver | undefined): FrameSnapshot {
    const key = this.#keyOfEvent(event);
    const { snapshot: machine, requests } = this.#cache.transition(this.#stepper, frame.machine, event, key);
    const { context } = machine as { context: RunContext };
    let { timers } = frame;
    let immediate: ChartEvent | undefined;
    for (const request of requests) {
      const timer = this.#timersByEvent.get(request.id ?? '');
      if (request.type === 'cancel') {
        timers = timers.filter((each) => each.step !== timer?.step || each.timer !== timer.timer);
      } else if (!timer) {
        // Only `endRunShortly` delays an event that is no step's timer, and its delay is zero.
        immediate = request.event as ChartEvent;
      } else if (Number.isFinite(request.delayMs)) {
        timers = [...timers, { ...timer, dueAt: context.now + (request.delayMs ?? 0) }];
      }
    }
    const next = { machine, context, timers };
    observe?.(event, next);
    return immediate && machine.status === 'active' ? this.#send(next, immediate, observe) : next;
  }

  /**
   * Maps each timer to its XState event, and back. The journal names a timer by its step, so that stored data does not
   * depend on how XState names its `after` events.
   */
  #findTimers(node: AnyStateNode, enclosingStep: string): void {
    const step: string = node.meta?.step ?? enclosingStep;
    for (const delay of Object.keys(node.config.after ?? {})) {
      const timer = { step, timer: Number.isNaN(Number(delay)) ? (delay as TimerName) : 'timeout' } as const;
      const eventType = afterEventType(node, delay);
      this.#timersByEvent.set(eventType, timer);
      this.#timerEvents.set(keyOf(timer), eventType);
    }
    for (const child of Object.values(node.states)) this.#findTimers(child, step);
  }
}

function keyOf({ timer, step }: Omit<Timer, 'dueAt'>): string {
  return `${timer} ${step}`;
}

export function withChangedContext(frame: FrameSnapshot, change: Partial<RunContext>): FrameSnapshot {
  const context = { ...frame.context, ...change };
  return { machine: withContext(frame.machine, context), context, timers: frame.timers };
}
