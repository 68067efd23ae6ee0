import { compile, fromRun } from 'runchart';
import { describe, expect, onTestFinished, test } from 'vitest';
import { assign, createActor, forwardTo, SimulatedClock, sendTo, setup, toPromise, waitFor as when } from 'xstate';
import { fail, useEngine, waitFor } from '../support/index.ts';

const throughJson = (actor) => JSON.parse(JSON.stringify(actor.getPersistedSnapshot()));

describe('fromRun', () => {
  const host = useEngine();
  const twoEvents = [waitFor('paid'), waitFor('packed', { after: 'paid' })];

  const parentOf = (templateId) =>
    setup({ actors: { run: fromRun(host.ws, templateId) } }).createMachine({
      context: {},
      initial: 'working',
      states: {
        working: {
          invoke: {
            id: 'run',
            src: 'run',
            input: { input: { sku: 'A1' } },
            onSnapshot: { actions: assign({ run: ({ event }) => event.snapshot.context.run }) },
            onDone: { target: 'over', actions: assign({ result: ({ event }) => event.output }) },
            onError: { target: 'over', actions: assign({ result: ({ event }) => event.error }) },
          },
          on: {
            paid: { actions: forwardTo('run') },
            packed: { actions: forwardTo('run') },
            leave: { target: 'over' },
            settle: { actions: sendTo('run', { type: 'paid', data: 'late' }) },
          },
        },
        over: { type: 'final' },
      },
      output: ({ context }) => context.result,
    });

  test('events reach the run in order, even before it has started, and the output is the ended run', async () => {
    const parent = createActor(parentOf(await host.save(twoEvents))).start();
    parent.send({ type: 'paid', cents: 5 });
    parent.send({ type: 'packed', data: ['box'] });
    const state = { paid: { cents: 5 }, packed: ['box'] };
    expect(await toPromise(parent)).toMatchObject({ status: 'completed', input: { sku: 'A1' }, state });
  });

  test('a failed run is an output, and a refusal is an error', async () => {
    const outcome = (templateId) => toPromise(createActor(parentOf(templateId)).start());
    expect(await outcome(await host.save([fail('a')]))).toMatchObject({ status: 'failed' });
    expect(await outcome('missing')).toMatchObject({ code: 'not-found' });
  });

  test('leaving only detaches, the last event still arrives, and another actor attaches by id', async () => {
    const templateId = await host.save(twoEvents);
    const parent = createActor(parentOf(templateId)).start();
    const { run } = (await when(parent, ({ context }) => context.run?.status === 'suspended')).context;
    parent.send({ type: 'settle' });
    parent.send({ type: 'leave' });
    const attached = createActor(fromRun(host.ws, templateId), { input: { runId: run.id } }).start();
    attached.send({ type: 'packed' });
    expect(await toPromise(attached)).toMatchObject({ id: run.id, state: { paid: 'late' } });
  });

  test.each(['before the start was acknowledged', 'while the run waited'])(
    'a parent that was persisted %s finds the same run after a restart',
    async (moment) => {
      const templateId = await host.save(twoEvents);
      const parent = createActor(parentOf(templateId)).start();
      const early = throughJson(parent);
      await when(parent, ({ context }) => context.run?.status === 'suspended');
      const snapshot = moment.startsWith('before') ? early : throughJson(parent);
      parent.stop();
      await host.restart();

      const restored = createActor(parentOf(templateId), { snapshot }).start();
      restored.send({ type: 'paid' });
      restored.send({ type: 'packed' });
      const run = await toPromise(restored);
      expect((await host.ws.listRuns()).items).toMatchObject([{ id: run.id, status: 'completed' }]);
    },
  );

  test('an event that was persisted before the engine had it is sent on restoring', async () => {
    const templateId = await host.save([waitFor('paid')]);
    const cutOff = { ...host.ws, send: () => new Promise(() => {}) };
    const actor = createActor(fromRun(cutOff, templateId)).start();
    actor.send({ type: 'paid', data: 1 });
    const snapshot = throughJson(actor);
    actor.stop();
    const restored = createActor(fromRun(host.ws, templateId), { snapshot }).start();
    expect((await toPromise(restored)).state).toEqual({ paid: 1 });
  });
});

describe('compile, under createActor', () => {
  const machine = compile({
    id: 'ship',
    steps: [
      { id: 'test', script: 'true', outputKey: 'log', retryPolicy: { maxAttempts: 2, initialDelayMs: 500 } },
      { id: 'ask', after: 'test', bodyKey: 'human.gate' },
      { id: 'end', after: 'ask', kind: 'terminal' },
    ],
  });

  test('backoff runs on the clock, a wait with no deadline sets no timer, and a persisted snapshot goes on', () => {
    const clock = new SimulatedClock();
    const actor = createActor(machine, { clock }).start();
    onTestFinished(() => void actor.stop());
    actor.send({ type: 'run.started' });
    actor.send({ type: 'step.failed', step: 'test', error: 'flaky', retry: true });
    expect(actor.getSnapshot().value).toEqual({ running: { test: 'backoff' } });
    clock.increment(500);
    actor.send({ type: 'step.done', results: [{ step: 'test', writes: { log: 'ok' } }] });
    actor.send({ type: 'step.suspended', step: 'ask', wait: { kind: 'answer' } });
    expect(actor.getSnapshot().value).toEqual({ running: { ask: 'suspended' } });
    expect(actor.system.getSnapshot()._scheduledEvents).toEqual({});

    const restored = createActor(machine, { clock, snapshot: throughJson(actor) }).start();
    restored.send({ type: 'step.done', results: [{ step: 'ask', writes: { answer: 'yes' } }] });
    clock.increment(0);
    expect(restored.getSnapshot().value).toBe('completed');
    expect(restored.getSnapshot().context.state.toJSON()).toEqual({ log: 'ok', answer: 'yes' });
  });
});
