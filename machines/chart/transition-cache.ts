// For every event, XState works out anew which states to leave and enter, and that is most of a transition's cost. Yet
// its way depends only on the active states, the event's type and addressees, and what each guard answers. So the
// guards and actions that XState calls are recorded, and a later run that gets the same answers only repeats the calls.

import type { AnyMachineSnapshot } from 'xstate';
import { activeStatesOf, type MachineStepper, type TransitionResult, withContext } from '../xstate-adapter.ts';
import type { RunContext } from './context.ts';
import type { ChartEvent } from './events.ts';

/** A guard, an action or a delay. It must be pure, since it may be called again with the same arguments. */
export type Implementation<Result> = (args: { context: RunContext; event: ChartEvent }, params: never) => Result;

/** One call that XState made. The calls that follow an event form a tree, which branches at each guard. */
interface Call {
  guard: Implementation<boolean> | undefined;
  action: Implementation<RunContext> | undefined;
  params: never;
  /** This is set if the call was for an event that XState raised itself, such as that a state is done. */
  raised: ChartEvent | undefined;
  /** This came after the action, or after the guard had passed. */
  next: Recording | undefined;
  /** This came after the guard had failed. */
  otherwise: Recording | undefined;
}

/** A recording is a transition's next call, or its result if no call is left. */
type Recording = Call | TransitionResult;

type RecordingsByEvent = Map<string, Recording>;

/** XState's own description of a state takes about as much memory as this many recorded calls. */
const sizePerState = 32;

/** Gives what a `MachineStepper` gives, but asks it only for transitions that have not been taken before. */
export class TransitionCache {
  #byStates = new Map<string, RecordingsByEvent>();
  /** Snapshots from one recording share their list of states, so this finds their recordings without making a key. */
  #byList = new WeakMap<object, RecordingsByEvent>();
  /** This counts the calls and states that are held. */
  #size = 0;
  /** These are the calls of the transition that XState is taking, each with the branch that it led to. */
  #calls: { call: Call; branch: 'next' | 'otherwise' }[] | undefined;

  // The machine must be made with guards, actions and delays that these three methods have wrapped.

  guard(guard: Implementation<boolean>): Implementation<boolean> {
    return (args, params) => {
      const passes = guard(args, params);
      this.#calls?.push({ call: newCall(guard, undefined, params, args.event), branch: passes ? 'next' : 'otherwise' });
      return passes;
    };
  }

  action(action: Implementation<RunContext>): Implementation<RunContext> {
    return (args, params) => {
      this.#calls?.push({ call: newCall(undefined, action, params, args.event), branch: 'next' });
      return action(args, params);
    };
  }

  /** A named delay differs from run to run, so a transition that starts one is not recorded. */
  delay(delay: Implementation<number>): Implementation<number> {
    return (args, params) => {
      this.#calls = undefined;
      return delay(args, params);
    };
  }

  /** `eventKey` must differ between events that have different types, or that are offered to different states. */
  transition(stepper: MachineStepper, from: AnyMachineSnapshot, event: ChartEvent, eventKey: string): TransitionResult {
    const repeated = repeat(this.#recordingsOf(from).get(eventKey), from.context, event);
    if (repeated) return repeated;
    // The branches of a wide fan-out can end in countless orders, so the cache starts afresh when it is full.
    if (this.#size > sizePerState * stepper.stateCount) this.#clear();
    this.#calls = [];
    try {
      const result = stepper.transition(from, event);
      this.#record(this.#recordingsOf(from), eventKey, event, result);
      return result;
    } finally {
      this.#calls = undefined;
    }
  }

  #recordingsOf(snapshot: AnyMachineSnapshot): RecordingsByEvent {
    const states = activeStatesOf(snapshot);
    let recordings = this.#byList.get(states);
    if (recordings) return recordings;
    const key = states.map(({ order }) => order).join();
    recordings = this.#byStates.get(key);
    if (!recordings) {
      recordings = new Map();
      this.#byStates.set(key, recordings);
      this.#size += states.length;
    }
    this.#byList.set(states, recordings);
    return recordings;
  }

  /** Adds the calls that XState has just made to the event's tree, from the point at which they leave it. */
  #record(recordings: RecordingsByEvent, eventKey: string, event: ChartEvent, result: TransitionResult): void {
    if (!this.#calls) return;
    let known = recordings.get(eventKey);
    let attach = (recording: Recording): void => void recordings.set(eventKey, recording);
    for (const { call, branch } of this.#calls) {
      // No run's values are kept: neither its event here, nor its context below.
      if (call.raised === event) call.raised = undefined;
      if (!known) attach(call);
      const parent = (known ?? call) as Call;
      known = parent[branch];
      attach = (recording) => {
        parent[branch] = recording;
        this.#size++;
      };
    }
    attach({ snapshot: withContext(result.snapshot, {}), requests: result.requests });
    this.#size += activeStatesOf(result.snapshot).length;
  }

  #clear(): void {
    this.#byStates = new Map();
    this.#byList = new WeakMap();
    this.#size = 0;
  }
}

function newCall(guard: Call['guard'], action: Call['action'], params: never, raised: ChartEvent): Call {
  return { guard, action, params, raised, next: undefined, otherwise: undefined };
}

/** Makes the recorded calls for another event. Gives undefined if a guard's answer leads where nothing is recorded. */
function repeat(first: Recording | undefined, from: RunContext, event: ChartEvent): TransitionResult | undefined {
  let context = from;
  let recording = first;
  while (recording && !('snapshot' in recording)) {
    const { guard, action, params, raised, next, otherwise }: Call = recording;
    const args = { context, event: raised ?? event };
    // XState's `assign` also lays what an action returns over the context.
    if (action) context = { ...context, ...action(args, params) };
    recording = !guard || guard(args, params) ? next : otherwise;
  }
  return recording && { snapshot: withContext(recording.snapshot, context), requests: recording.requests };
}
