import type { AnyMachineSnapshot, AnyStateMachine, AnyStateNode, StateValue } from 'xstate';
import { deepFreeze, type JsonObject } from '../json.ts';
import type { RunStatus } from '../run.ts';
import { afterEventType, MachineStepper, withContext } from '../xstate-adapter.ts';
import { offerEventsToAddressees } from './addressing.ts';
import { StepTable } from './chart-step.ts';
import type { CompiledChart } from './compile.ts';
import { initialContext, type RunContext } from './context.ts';
import type { ChartEvent, Completion, JournalEntry, TimerName } from './events.ts';
import { createRunMachine } from './machine.ts';
import { stateFrom } from './seed.ts';
import { StateBag } from './state-bag.ts';

/** A timer is one of the chart's `after` delays, stored as a deadline so that it survives a restart. */
export interface Timer {
  step: string;
  timer: TimerName;
  dueAt: number;
}

/** A snapshot is the whole state of a run at one point of its journal. */
export interface RunSnapshot {
  readonly machine: AnyMachineSnapshot;
  readonly context: RunContext;
  readonly timers: readonly Timer[];
}

/** A transition pairs an event, as the XState machine received it, with the snapshot that it led to. */
export interface Transition {
  event: { type: string };
  snapshot: RunSnapshot;
}

/** A checkpoint is the stored form of a snapshot. It leaves out the run's input, which is stored once, separately. */
interface Checkpoint {
  value: StateValue;
  context: Omit<RunContext, 'input' | 'state'> & { state: JsonObject };
  timers: Timer[];
}

/** Drives a compiled chart as a pure function, which takes a snapshot and an event and returns the next snapshot. */
export class Chart {
  readonly machine: AnyStateMachine;
  readonly steps: StepTable;
  readonly #timersByEvent = new Map<string, Omit<Timer, 'dueAt'>>();
  readonly #timerEvents = new Map<string, string>();
  readonly #stepper: MachineStepper;
  #traced: Transition[] | undefined;

  constructor({ config, steps }: CompiledChart) {
    this.steps = new StepTable(steps);
    this.machine = createRunMachine(config, this.steps);
    offerEventsToAddressees(this.machine);
    this.#findTimers(this.machine.root, '');
    this.#stepper = new MachineStepper(this.machine);
  }

  /** Returns the snapshot of a run before the first event of its journal. */
  begin(input: JsonObject): RunSnapshot {
    return this.#queued(initialContext(this.steps, deepFreeze(input)));
  }

  /** Returns the snapshot after one journal entry. Throws if a reducer refuses what the entry writes. */
  advance(run: RunSnapshot, entry: JournalEntry): RunSnapshot {
    const { seq, at } = entry;
    switch (entry.type) {
      case 'run.created': {
        const { entry: trigger, unregistered, dryRun, fork } = entry;
        const kept = fork && { steps: fork.steps, state: stateFrom(this.steps, fork.steps, fork.contributions) };
        return this.#queued({ ...run.context, ...kept, seq, now: at, entry: trigger, unregistered, dryRun });
      }
      case 'run.retried': {
        const { steps, state } = entry.seed;
        return this.#queued({ ...run.context, seq, now: at, error: null, steps, state: StateBag.from(state) });
      }
      case 'timer.fired': {
        const timers = run.timers.filter((timer) => keyOf(timer) !== keyOf(entry));
        return this.#send({ ...run, timers }, { type: this.#timerEvents.get(keyOf(entry)), seq, at } as ChartEvent);
      }
      case 'step.done':
        return this.#send(run, this.endsBranches(run, entry.results) ? { ...entry, type: 'branches.done' } : entry);
      default:
        return this.#send(run, entry);
    }
  }

  /** Advances by each entry, and yields every XState transition on the way, for inspectors. */
  *trace(from: RunSnapshot, entries: readonly JournalEntry[]): Generator<Transition> {
    let snapshot = from;
    for (const entry of entries) {
      const traced: Transition[] = [];
      this.#traced = traced;
      try {
        snapshot = this.advance(snapshot, entry);
      } finally {
        this.#traced = undefined;
      }
      yield* traced.length > 0 ? traced : [{ event: entry, snapshot }];
    }
  }

  /** Says whether these results end every branch of a fan-out. The chart then leaves it in one cheap transition. */
  endsBranches(run: RunSnapshot, results: readonly Completion[]): boolean {
    return results.length > 1 && run.machine.can({ type: 'branches.done', results });
  }

  save({ machine, context, timers }: RunSnapshot): string {
    return JSON.stringify({ value: machine.value, context: { ...context, input: undefined }, timers });
  }

  restore(saved: string, input: JsonObject): RunSnapshot {
    const { value, timers, context: stored }: Checkpoint = JSON.parse(saved);
    const context = { ...stored, input: deepFreeze(input), state: StateBag.from(stored.state) };
    // `createActor({snapshot})` would rewrite users' objects that happen to have an `xstate$$type` key.
    return { machine: this.machine.resolveState({ value, context }), context, timers };
  }

  #queued(context: RunContext): RunSnapshot {
    return { machine: withContext(this.#stepper.initial, context), context, timers: [] };
  }

  #send(run: RunSnapshot, event: ChartEvent): RunSnapshot {
    const { snapshot: machine, requests } = this.#stepper.transition(run.machine, event);
    const { context } = machine as { context: RunContext };
    let { timers } = run;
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
    this.#traced?.push({ event, snapshot: next });
    return immediate && machine.status === 'active' ? this.#send(next, immediate) : next;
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

export function statusOf({ machine }: RunSnapshot): RunStatus {
  if (typeof machine.value === 'string') return machine.value as RunStatus;
  return machine.hasTag('calling') || machine.hasTag('pausing') ? 'running' : 'suspended';
}

/** Says whether some step has a body to execute, in which case a node must own the run. */
export function needsNode({ machine }: RunSnapshot): boolean {
  return machine.hasTag('calling');
}

export function nextTimer({ timers }: RunSnapshot): Timer | undefined {
  return timers.reduce<Timer | undefined>(
    (first, timer) => (first && first.dueAt <= timer.dueAt ? first : timer),
    undefined,
  );
}
