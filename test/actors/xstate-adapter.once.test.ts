import { createInspector } from '@statelyai/inspect';
import { expect, test } from 'vitest';
import { assign, createActor, createMachine, raise, SimulatedClock, transition } from 'xstate';
import {
  afterEventType,
  doneEventType,
  inspectableActor,
  limitEventDelivery,
  MachineStepper,
  noTimer,
  reviveContextOnRestore,
  stopEventType,
  withContext,
} from '../../machines/xstate-adapter.ts';

const timed = () =>
  createMachine({
    context: { count: 0 },
    initial: 'idle',
    states: {
      idle: { on: { go: { target: 'waiting', actions: assign({ count: 1 }) } } },
      waiting: {
        after: { 50: 'late' },
        on: { leave: { target: 'idle', actions: raise({ type: 'soon' }, { delay: 0 }) } },
      },
      late: {},
    },
  });

test("the stepper reaches the same snapshot as XState's transition(), and leaves the earlier one alone", () => {
  const machine = timed();
  const stepper = new MachineStepper(machine);
  const { snapshot } = stepper.transition(stepper.initial, { type: 'go' });
  expect(snapshot).toMatchObject({ value: 'waiting', context: { count: 1 } });
  expect(snapshot.toJSON()).toEqual(transition(machine, stepper.initial, { type: 'go' })[0].toJSON());
  expect(stepper.initial).toMatchObject({ value: 'idle', context: { count: 0 } });
});

test('the stepper gives the timers that each transition starts and cancels', () => {
  const machine = timed();
  const stepper = new MachineStepper(machine);
  const id = afterEventType(machine.states.waiting, '50');
  const { snapshot, requests } = stepper.transition(stepper.initial, { type: 'go' });
  expect(stepper.transition(snapshot, { type: 'leave' }).requests).toEqual([
    { type: 'cancel', id },
    { type: 'start', id: undefined, delayMs: 0, event: { type: 'soon' } },
  ]);
  expect(requests).toEqual([{ type: 'start', id, delayMs: 50, event: { type: id } }]);
});

test('afterEventType names the event that ends a delay', () => {
  const machine = timed();
  const type = afterEventType(machine.states.waiting, '50');
  const waiting = machine.resolveState({ value: 'waiting', context: { count: 1 } });
  expect(transition(machine, waiting, { type })[0].value).toBe('late');
});

test('doneEventType names the event that a finished state raises', () => {
  const seen = [];
  const onDone = { actions: ({ event }) => seen.push(event.type) };
  const machine = createMachine({
    initial: 'work',
    states: { work: { initial: 'end', states: { end: { type: 'final' } }, onDone } },
  });
  createActor(machine).start();
  expect(seen).toEqual([doneEventType(machine.states.work)]);
});

test('withContext gives a snapshot whose guards and transitions see the new context', () => {
  const machine = createMachine({
    context: { open: false },
    initial: 'outside',
    states: { outside: { on: { enter: { guard: ({ context }) => context.open, target: 'inside' } } }, inside: {} },
  });
  const stepper = new MachineStepper(machine);
  const opened = withContext(stepper.initial, { open: true });
  expect([stepper.initial, opened].map((each) => each.can({ type: 'enter' }))).toEqual([false, true]);
  expect(stepper.transition(opened, { type: 'enter' }).snapshot.value).toBe('inside');
});

test('limitEventDelivery offers an event to its addressees alone, and the other regions stay active', () => {
  const region = { initial: 'off', states: { off: { on: { flip: 'on' } }, on: {} } };
  const machine = createMachine({ type: 'parallel', states: { a: region, b: region, c: region } });
  limitEventDelivery(machine, (event) => event.to);
  const stepper = new MachineStepper(machine);
  const flip = (to) => stepper.transition(stepper.initial, { type: 'flip', to }).snapshot.value;
  expect(flip([['a'], ['c', 'off']])).toEqual({ a: 'on', b: 'off', c: 'on' });
  expect(flip(undefined)).toEqual({ a: 'on', b: 'on', c: 'on' });
});

test('reviveContextOnRestore changes the context of an actor that is restored from JSON', () => {
  const machine = timed();
  reviveContextOnRestore(machine, ({ count }) => ({ count: count + 10 }));
  const snapshot = JSON.parse(JSON.stringify(createActor(machine).getPersistedSnapshot()));
  expect(snapshot.context).toEqual({ count: 0 });
  expect(createActor(machine, { snapshot }).start().getSnapshot().context).toEqual({ count: 10 });
});

test('a delay of noTimer raises its event at once, and sets no timer', () => {
  let offers = 0;
  const refuse = () => {
    offers++;
    return false;
  };
  const machine = createMachine(
    { initial: 'waiting', states: { waiting: { after: { never: { guard: refuse, target: 'late' } } }, late: {} } },
    { delays: { never: () => noTimer } },
  );
  const clock = new SimulatedClock();
  createActor(machine, { clock }).start();
  expect(offers).toBe(1);
  clock.increment(2 ** 40);
  expect(offers).toBe(1);
});

test('stopEventType names the event that actor logic gets when it is stopped', () => {
  const seen = [];
  const logic = {
    getInitialSnapshot: () => ({ status: 'active', output: undefined, error: undefined }),
    getPersistedSnapshot: (snapshot) => snapshot,
    transition(snapshot, event) {
      seen.push(event.type);
      return snapshot;
    },
  };
  createActor(logic).start().stop();
  expect(seen).toEqual([stopEventType]);
});

test('an inspector reads the config and the parent of an inspectableActor as it does those of a real actor', () => {
  const child = createMachine({ id: 'child' });
  const parent = createActor(createMachine({ invoke: { id: 'child', src: child } })).start();
  const real = parent.getSnapshot().children.child;
  const standIn = inspectableActor({
    id: real.id,
    sessionId: real.sessionId,
    parentSessionId: parent.sessionId,
    config: child.config,
    getSnapshot: () => real.getSnapshot(),
  });
  for (const actor of [real, standIn]) {
    expect(actor).toMatchObject({ logic: { config: { id: 'child' } }, _parent: { sessionId: parent.sessionId } });
  }
  const messages = new Promise((resolve) => {
    const inspector = createInspector({ send: resolve });
    inspector.inspect.next({ type: '@xstate.actor', actorRef: standIn, rootId: parent.sessionId });
  });
  return expect(messages).resolves.toMatchObject({
    sessionId: real.sessionId,
    parentId: parent.sessionId,
    definition: JSON.stringify(child.config),
  });
});
