// Every patch of XState, and every use of something that it does not document, is in this file.
// test/actors/xstate-adapter.once.test.ts has a test for each, which fails if a new version of XState behaves otherwise.
// This is also why package.json pins XState's minor version.

import {
  type AnyActorRef,
  type AnyActorScope,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type AnyStateNode,
  createActor,
  type MachineContext,
  type StateValue,
} from 'xstate';

/** XState sends an event of this type to custom actor logic when its actor is stopped. */
export const stopEventType = 'xstate.stop';

/** A named delay that returns this sets no timer, and its `after` event is raised at once. */
export const noTimer = undefined as unknown as number;

/** Returns the type of the event that ends one of a state's `after` delays. It is also the id of that delay's timer. */
export function afterEventType(node: AnyStateNode, delay: string): string {
  return `xstate.after.${delay}.${node.id}`;
}

/** Returns the type of the event that XState raises when a compound or parallel state is done. */
export function doneEventType(node: AnyStateNode): string {
  return `xstate.done.state.${node.id}`;
}

/** Returns a snapshot in the same states with another context. Its methods, such as `can`, use the new context. */
export function withContext(snapshot: AnyMachineSnapshot, context: MachineContext): AnyMachineSnapshot {
  return { ...snapshot, context };
}

/** Lists the states that a snapshot is in, with their ancestors. A state's `order` is its number in its machine. */
export function activeStatesOf(snapshot: AnyMachineSnapshot): readonly AnyStateNode[] {
  return snapshot._nodes;
}

/** A transition asks its caller to send an event after a delay, or to cancel such a timer. */
export type TimerRequest =
  | { type: 'start'; id: string | undefined; delayMs: number | undefined; event: AnyEventObject }
  | { type: 'cancel'; id: string };

export interface TransitionResult {
  snapshot: AnyMachineSnapshot;
  requests: readonly TimerRequest[];
}

/** XState hands these two built-in actions to whoever runs a machine. Our charts use no others that need running. */
type BuiltInAction =
  | { type: 'xstate.raise'; params: { id?: string; delay?: number; event: AnyEventObject } }
  | { type: 'xstate.cancel'; params: { sendId: string } };

/**
 * Computes a machine's transitions without running it. XState's own `transition()` does the same, but creates an actor
 * for every event. This creates one, which never starts, and uses it for all events.
 */
export class MachineStepper {
  readonly initial: AnyMachineSnapshot;
  readonly stateCount: number;
  readonly #machine: AnyStateMachine;
  readonly #scope: AnyActorScope;
  #requests: TimerRequest[] = [];

  constructor(machine: AnyStateMachine) {
    const self = createActor(machine);
    const ignore = (): void => {};
    this.initial = self.getSnapshot();
    this.stateCount = countStates(machine.root);
    this.#machine = machine;
    this.#scope = {
      self,
      system: self.system,
      id: '',
      sessionId: '',
      logger: ignore,
      defer: ignore,
      emit: ignore,
      stopChild: ignore,
      actionExecutor: (action) => this.#requests.push(timerRequestOf(action as unknown as BuiltInAction)),
    };
  }

  transition(from: AnyMachineSnapshot, event: AnyEventObject): TransitionResult {
    this.#requests = [];
    const snapshot = this.#machine.transition(from, event, this.#scope);
    return { snapshot, requests: this.#requests };
  }
}

function countStates(node: AnyStateNode): number {
  return Object.values(node.states).reduce((count: number, child) => count + countStates(child), 1);
}

function timerRequestOf({ type, params }: BuiltInAction): TimerRequest {
  if (type === 'xstate.cancel') return { type: 'cancel', id: params.sendId };
  return { type: 'start', id: params.id, delayMs: params.delay, event: params.event };
}

/** A path lists the keys of the states from the machine's root down to one state. */
export type StatePath = readonly string[];

/**
 * Patches a machine to offer an event only to the states that `addresseesOf` gives, with their ancestors and
 * descendants. If it gives undefined, the event is offered to every active state, as usual.
 */
export function limitEventDelivery(
  machine: AnyStateMachine,
  addresseesOf: (event: AnyEventObject) => readonly StatePath[] | undefined,
): void {
  const select = machine.getTransitionData.bind(machine);
  machine.getTransitionData = (snapshot, event) => {
    const paths = addresseesOf(event);
    return select(paths ? { ...snapshot, value: narrow(snapshot.value, paths, 0) } : snapshot, event);
  };
}

/** Removes from a state value the regions that none of the paths goes through. */
function narrow(value: StateValue, paths: readonly StatePath[], depth: number): StateValue {
  if (typeof value === 'string' || paths.some((path) => path.length === depth)) return value;
  const narrowed = [...new Set(paths.map((path) => path[depth] ?? ''))].flatMap((key) => {
    const inner = value[key];
    const below = paths.filter((path) => path[depth] === key);
    return inner === undefined ? [] : [[key, narrow(inner, below, depth + 1)]];
  });
  return narrowed.length > 0 ? Object.fromEntries(narrowed) : value;
}

/** Patches a machine so that `createActor(machine, { snapshot })` passes the persisted context through `revive`. */
export function reviveContextOnRestore<Context extends MachineContext>(
  machine: AnyStateMachine,
  revive: (persisted: Context) => Context,
): void {
  const restore = machine.restoreSnapshot.bind(machine);
  machine.restoreSnapshot = (persisted, scope) => {
    const snapshot = restore(persisted, scope);
    return withContext(snapshot, revive(snapshot.context));
  };
}

/** Returns an object that inspectors accept as an actor. They read the config and the parent from undocumented fields. */
export function inspectableActor(actor: {
  id: string;
  sessionId: string;
  parentSessionId: string | null;
  config: object;
  getSnapshot: () => unknown;
}): AnyActorRef {
  const { id, sessionId, parentSessionId, config, getSnapshot } = actor;
  const _parent = parentSessionId === null ? undefined : { sessionId: parentSessionId };
  return { id, sessionId, logic: { config }, _parent, getSnapshot, send: () => {} } as unknown as AnyActorRef;
}
