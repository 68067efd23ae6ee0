// A service whose own XState machine hands the slow part of an order to a durable run.
// Each call is a new process, which restores the order's machine and so attaches to the run again:
//
//   node order-service.js place
//   node order-service.js pay
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createEngine, fromRun, StepResult } from 'runchart';
import { assign, createActor, forwardTo, setup, waitFor } from 'xstate';

const engine = await createEngine({
  bodies: {
    'shop.reserve': ({ input }) => StepResult.ok({ mutatedState: { shelf: `shelf of ${input.sku}` } }),
    'shop.ship': ({ render }) =>
      StepResult.ok({ mutatedState: { label: render('From the {{shelf}}, paid by {{payment.method}}') } }),
  },
});
await engine.putTemplate(`
id: fulfil
steps:
  - { id: reserve, bodyKey: shop.reserve }
  - { id: payment, after: reserve, bodyKey: flow.waitForEvent, outputKey: payment, extras: { eventType: pay } }
  - { id: ship, after: payment, bodyKey: shop.ship }
`);

const orderMachine = setup({ actors: { fulfil: fromRun(engine, 'fulfil') } }).createMachine({
  context: { run: null },
  initial: 'basket',
  states: {
    basket: { on: { place: 'fulfilling' } },
    fulfilling: {
      invoke: {
        id: 'run',
        src: 'fulfil',
        input: { input: { sku: 'A1' } },
        onSnapshot: { actions: assign({ run: ({ event }) => event.snapshot.context.run }) },
        onDone: [
          {
            guard: ({ event }) => event.output.status === 'completed',
            actions: assign({ run: ({ event }) => event.output }),
            target: 'shipped',
          },
          { target: 'failed' },
        ],
        onError: 'failed',
      },
      on: { pay: { actions: forwardTo('run'), target: '.paid' } },
      initial: 'unpaid',
      states: { unpaid: {}, paid: {} },
    },
    shipped: { type: 'final' },
    failed: { type: 'final' },
  },
});

const snapshot = existsSync('order.json') ? JSON.parse(readFileSync('order.json', 'utf8')) : undefined;
const order = createActor(orderMachine, { snapshot }).start();
order.subscribe(() => writeFileSync('order.json', JSON.stringify(order.getPersistedSnapshot())));
order.send({ type: process.argv[2] ?? 'place', method: 'card' });

const awaitsPayment = (now) => now.matches({ fulfilling: 'unpaid' }) && now.context.run?.status === 'suspended';
const { value, context } = await waitFor(
  order,
  (now) => now.status === 'done' || now.matches('basket') || awaitsPayment(now),
);
console.log(JSON.stringify({ order: value, runId: context.run?.id, label: context.run?.state.label }));

order.stop();
await engine.close();
