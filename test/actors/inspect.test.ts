import { createInspector } from '@statelyai/inspect';
import { compile, fromRun, StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { createActor, createMachine, SimulatedClock, toPromise } from 'xstate';
import { feed, uncut } from '../../api/cli/inspector/page/feed.ts';
import { createClient } from '../../api/http/client.ts';
import { all, serveApi, token } from '../http/api.ts';
import { pass, router, scriptedBodies, set, step, terminal, until, useEngine, waitFor } from '../support/index.ts';

let observer = (_event) => {};
const host = useEngine({ inspect: (event) => observer(event) });

/** The real inspector, on an adapter that keeps what would have gone over the wire. */
function recording(options) {
  const sent = [];
  return { sent, inspector: createInspector({ send: (each) => sent.push(JSON.parse(JSON.stringify(each))) }, options) };
}

const steps = [
  step('flaky', ({ attempt }) => (attempt === 1 ? StepResult.failed('again') : StepResult.ok()), {
    retryPolicy: { maxAttempts: 2, initialDelayMs: 1 },
  }),
  router('pick', 'left', { after: 'flaky' }),
  set('left', 1, { after: 'pick', route: 'left', timeoutMs: 60_000 }),
  pass('right', { after: 'pick', route: 'right' }),
  waitFor('go'),
  pass('both', { kind: 'join', after: ['left', 'right', 'go'] }),
  terminal('end', { after: 'both' }),
];

/** Builds a machine from the definition that was sent, and has it go through every snapshot that was sent. */
function expectWorkingMachine(sent, run) {
  const [introduction, ...others] = sent.filter(({ type }) => type === '@xstate.actor');
  expect([introduction.sessionId, introduction.name, others]).toEqual([run.id, run.templateId, []]);
  const { implementations, config } = compile({ id: 'same', steps }, { bodies: scriptedBodies });
  const rebuilt = createMachine({ ...JSON.parse(introduction.definition), context: config.context }, implementations);
  const actor = createActor(rebuilt, { clock: new SimulatedClock() }).start();
  for (const { event, snapshot } of sent.filter(({ type }) => type === '@xstate.snapshot')) {
    actor.send(event);
    expect(actor.getSnapshot().value).toEqual(snapshot.value);
  }
  expect(actor.getSnapshot().value).toBe('completed');
  expect(actor.getSnapshot().context.state.toJSON()).toEqual(run.state);
  expect(sent.at(-1).snapshot.context.state).toEqual(run.state);
}

test('the option feeds a Stately inspector, and a working machine can be built from what that sent', async () => {
  const { sent, inspector } = recording({ serializationDepthLimit: 100 });
  observer = inspector.inspect.next;
  const { id } = await host.runUntilIdle(steps);
  await host.ws.send(id, { type: 'go', data: { deep: [1] } });
  const run = await host.ws.wait(id);
  await until(() => sent.at(-1)?.snapshot?.status === 'done');
  expectWorkingMachine(sent, run);
});

test("a replay over HTTP gives the page's inspector the history and then the live events", async () => {
  const { sent, inspector } = recording(uncut);
  const { id, templateId } = await host.runUntilIdle(steps);
  await host.ws.deleteTemplate(templateId);
  const client = createClient({ url: (await serveApi(host)).url, token }, host.ws.name);
  for await (const transition of client.replay(id)) {
    feed(inspector, id, transition);
    if (transition.machine) await host.ws.send(id, { type: 'go' });
  }
  expectWorkingMachine(sent, await host.ws.getRun(id));
});

test('a replay goes on past a retry', async () => {
  const { id } = await host.runUntilIdle([waitFor('go')]);
  await host.ws.cancel(id);
  await host.ws.retry(id);
  await host.ws.send(id, { type: 'go' });
  await host.ws.wait(id);
  const client = createClient({ url: (await serveApi(host)).url, token }, host.ws.name);
  const ends = (await all(client.replay(id))).filter(({ snapshot }) => snapshot.status === 'done');
  expect(ends.map(({ snapshot }) => snapshot.value)).toEqual(['cancelled', 'completed']);
});

test('a child is introduced under its parent', async () => {
  const { sent, inspector } = recording({});
  observer = inspector.inspect.next;
  const templateId = await host.save([pass('a')]);
  const { id } = await host.run([
    step('call', (ctx) => StepResult.suspendUntilTasksComplete([ctx.startChild(templateId)])),
  ]);
  expect(await until(() => sent.find(({ name }) => name === templateId))).toMatchObject({ parentId: id, rootId: id });
});

test('an observer that throws or rejects harms no run', async () => {
  for (observer of [() => JSON.parse('{'), async () => JSON.parse('{')]) {
    expect(await host.run([set('a', 1)])).toMatchObject({ status: 'completed', state: { a: 1 } });
  }
});

const looping = [
  pass('test', { each: ['a', 'b'] }),
  { id: 'ship', after: 'test', steps: [pass('push', { if: 'true' })] },
];

test('a replay with blocks shows each block and item as a child actor', async () => {
  const { sent, inspector } = recording(uncut);
  const { id } = await host.run(looping);
  const client = createClient({ url: (await serveApi(host)).url, token }, host.ws.name);
  const transitions = await all(client.replay(id, { blocks: true }));
  for (const transition of transitions) feed(inspector, id, transition);
  const children = sent.filter(({ type, sessionId }) => type === '@xstate.actor' && sessionId !== id);
  expect(children.map(({ name, parentId }) => [name, parentId])).toEqual(
    ['test[0]', 'test[1]', 'ship'].map((name) => [name, id]),
  );
  for (const { sessionId } of children) {
    expect(sent.findLast((each) => each.sessionId === sessionId).snapshot.value).toBe('completed');
  }
  expect(await all(client.replay(id))).toEqual(transitions.filter(({ actor }) => !actor));
});

test('the machine that compile gives follows the replay of a run with blocks', async () => {
  const { id } = await host.run(looping);
  const actor = createActor(compile({ id: 'same', steps: looping }, { bodies: scriptedBodies })).start();
  for await (const { event, snapshot } of host.ws.replay(id)) {
    actor.send(event);
    expect(actor.getSnapshot().value).toEqual(snapshot.value);
  }
  expect(actor.getSnapshot().value).toBe('completed');
});

test('fromRun mirrors a run with blocks, and is done only after its handlers', async () => {
  const templateId = await host.save({ steps: looping, finally: [pass('tidy')] });
  const run = await toPromise(createActor(fromRun(host.ws, templateId)).start());
  expect(run.steps.slice(-2)).toMatchObject([
    { id: 'push', parent: 'ship', status: 'completed' },
    { id: 'tidy', handler: 'finally', status: 'completed' },
  ]);
});
