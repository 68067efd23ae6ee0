import { StepResult } from 'runchart';
import { describe, expect, test, vi } from 'vitest';
import { ask, latch, pass, start, statuses, step, stepOf, untilStep, useEngine, waitFor } from '../support/index.ts';

const host = useEngine();
const conflict = { code: 'conflict' };
const listen = (id, type, fields, match) =>
  step(id, () => StepResult.suspendUntilEvent(type, { match }), { outputKey: id, ...fields });

describe('an event sent to a run', () => {
  test('its data is the output, and the run is never seen as it was before', async () => {
    const run = await host.runUntilIdle([waitFor('go')]);
    expect(stepOf(run, 'go').waitingFor).toMatchObject({ kind: 'event', event: 'go' });
    await host.ws.send(run.id, { type: 'go', data: { n: 1 } });
    expect(await host.idle(run.id)).toMatchObject({ status: 'completed', state: { go: { n: 1 } } });
  });

  test('it is kept until a step waits, and events are taken in the order that they came', async () => {
    const { id } = await host.runUntilIdle([
      waitFor('gate'),
      listen('a', 'tick', { after: 'gate' }),
      listen('b', 'tick', { after: 'a' }),
      listen('c', 'tick', { after: 'b' }),
    ]);
    await host.ws.send(id, { type: 'tick', data: 1 });
    await host.ws.send(id, { type: 'tick', data: 2 });
    await host.ws.send(id, { type: 'gate' });
    expect(await host.idle(id)).toMatchObject({ status: 'suspended', state: { a: 1, b: 2 } });
  });

  test('it is kept while the body that will wait is still executing', async () => {
    const result = latch();
    const id = await host.start([step('a', () => result.promise, { outputKey: 'a' })]);
    await host.ws.send(id, { type: 'go', data: 'early' });
    result.open(StepResult.suspendUntilEvent('go'));
    expect((await host.ws.wait(id)).state).toEqual({ a: 'early' });
  });

  test('it goes to the first waiting step in template order, not the first that waited', async () => {
    const { id } = await host.runUntilIdle([
      listen('z', 'tick', { after: 'gate' }),
      listen('1', 'tick'),
      waitFor('gate'),
    ]);
    await host.ws.send(id, { type: 'gate' });
    await host.idle(id);
    await host.ws.send(id, { type: 'tick' });
    expect(statuses(await host.idle(id))).toMatchObject({ z: 'completed', 1: 'suspended' });
  });

  test('one that does not match stays for a step that it does match', async () => {
    const { id } = await host.runUntilIdle([
      listen('seven', 'merged', {}, { 'pr.number': 7 }),
      listen('any', 'merged', { after: 'seven' }),
    ]);
    await host.ws.send(id, { type: 'merged', data: { pr: { number: 8 } } });
    expect(statuses(await host.idle(id)).seven).toBe('suspended');
    await host.ws.send(id, { type: 'merged', data: { pr: { number: '7' } } });
    expect((await host.ws.wait(id)).state).toEqual({ seven: { pr: { number: '7' } }, any: { pr: { number: 8 } } });
  });

  test('many sent at once are each taken once', async () => {
    const numbers = Array.from({ length: 20 }, (_, index) => index);
    const id = await host.start(numbers.map((n) => listen(`s${n}`, 'tick')));
    await Promise.all(numbers.map((data) => host.ws.send(id, { type: 'tick', data })));
    expect(Object.values((await host.ws.wait(id)).state).sort((a, b) => a - b)).toEqual(numbers);
  });

  test("its name means nothing to the chart, even where it is one of XState's or the journal's", async () => {
    const before = await host.runUntilIdle([ask('a'), pass('b', { after: 'a' })]);
    const journal = (await host.ws.history(before.id)).items.map(({ type }) => type);
    for (const type of ['xstate.done.state.a', 'xstate.stop', 'xstate.init', '*', '__proto__', ...journal]) {
      await host.ws.send(before.id, { type, data: { stepId: 'a' } });
    }
    expect(await host.idle(before.id)).toEqual(before);
  });

  test.each(['xstate.stop', '*', 'constructor', 'é 😀', 'long'.repeat(50)])('a step can wait for %j', async (type) => {
    const sent = await host.runUntilIdle([listen('a', type)]);
    const published = await host.runUntilIdle([listen('a', type)]);
    await host.ws.send(sent.id, { type: 'other' });
    await host.ws.send(sent.id, { type, data: 1 });
    await host.ws.publish({ type, data: 2 });
    expect([(await host.ws.wait(sent.id)).state.a, (await host.ws.wait(published.id)).state.a]).toEqual([1, 2]);
  });

  test.each(['', 'a\0b', '\ud800', 'x'.repeat(201)])('%j is no name for one', async (type) => {
    const { id } = await host.runUntilIdle([waitFor('go')]);
    await expect(host.ws.send(id, { type })).rejects.toMatchObject({ code: 'invalid-input' });
    await expect(host.ws.publish({ type })).rejects.toMatchObject({ code: 'invalid-input' });
    expect(statuses(await host.run([listen('a', type)])).a).toBe('failed');
  });

  test('it is refused without a type, and once the run has ended', async () => {
    const { id } = await host.runUntilIdle([waitFor('go')]);
    await expect(host.ws.send(id, { data: 1 })).rejects.toMatchObject({ code: 'invalid-input' });
    await host.ws.cancel(id);
    await expect(host.ws.send(id, { type: 'go' })).rejects.toMatchObject(conflict);
  });
});

describe('an event published to the workspace', () => {
  test('it resumes every step that waits for it there, and is not kept', async () => {
    const steps = [
      listen('a', 'news'),
      listen('b', 'news'),
      listen('picky', 'news', {}, { n: 2 }),
      listen('later', 'news', { after: 'a' }),
    ];
    const runs = [await host.runUntilIdle(steps), await host.runUntilIdle(steps)];
    const other = host.engine.workspace(`${host.ws.name}-other`);
    const elsewhere = await other.wait(await start(other, steps), { orSuspended: true });

    expect(await host.ws.publish({ type: 'news', data: { n: 1 } })).toEqual({ runIds: [] });
    for (const { id } of runs) {
      const run = await untilStep(host.ws, id, 'later', 'suspended');
      expect(run.state).toEqual({ a: { n: 1 }, b: { n: 1 } });
    }
    expect(await other.getRun(elsewhere.id)).toEqual(elsewhere);
  });

  test('a body can publish, to its own run too', async () => {
    const other = await host.runUntilIdle([waitFor('news')]);
    const announce = async ({ publish }) => {
      await publish({ type: 'news', data: 'hello' });
      return StepResult.ok();
    };
    const { id } = await host.runUntilIdle([
      waitFor('news'),
      waitFor('go'),
      step('announce', announce, { after: 'go' }),
    ]);
    await host.ws.send(id, { type: 'go' });
    expect([(await host.ws.wait(id)).state.news, (await host.ws.wait(other.id)).state.news]).toEqual([
      'hello',
      'hello',
    ]);
  });
});

describe('answers', () => {
  test('an answer is the output, and the step says who gave it', async () => {
    const schema = { enum: ['yes', 'no'] };
    const run = await host.runUntilIdle([
      step('a', () => StepResult.suspendUntilAnswer({ prompt: 'Ship?', schema }), { outputKey: 'a' }),
    ]);
    expect(stepOf(run, 'a').waitingFor).toMatchObject({ kind: 'answer', prompt: 'Ship?', schema });
    await expect(host.ws.submit(run.id, 'a', 'maybe')).rejects.toMatchObject({ code: 'invalid-output' });
    expect(await host.ws.getRun(run.id)).toEqual(run);
    await host.ws.submit(run.id, 'a', 'yes', { actor: 'ada' });
    const ended = await host.ws.wait(run.id);
    expect([ended.state, stepOf(ended, 'a').answeredBy]).toEqual([{ a: 'yes' }, 'ada']);
  });

  test('one given too early, twice or too late is a conflict, and the first stands', async () => {
    const { id } = await host.runUntilIdle([ask('a'), ask('b', { after: 'a' }), waitFor('event')]);
    await expect(host.ws.submit(id, 'b', 'early')).rejects.toMatchObject(conflict);
    await expect(host.ws.submit(id, 'event', 'no gate')).rejects.toMatchObject(conflict);
    await expect(host.ws.submit(id, 'nowhere', 1)).rejects.toMatchObject({ code: 'not-found' });
    const outcomes = await Promise.allSettled(['x', 'y'].map((answer) => host.ws.submit(id, 'a', answer)));
    expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(['conflict', undefined]);
    await host.idle(id);
    await host.ws.cancel(id);
    await expect(host.ws.submit(id, 'b', 'late')).rejects.toMatchObject(conflict);
    expect((await host.ws.getRun(id)).state).toEqual({ a: outcomes[0].status === 'fulfilled' ? 'x' : 'y' });
  });

  test.each(['abc', 'cba', 'bac', 'at once'])('three gates beside a slow step, answered %s', async (order) => {
    const slow = latch();
    const join = vi.fn(() => StepResult.ok());
    const gates = ['a', 'b', 'c'];
    const id = await host.start([
      ...gates.map((gate) => ask(gate)),
      step('slow', () => slow.promise),
      step('join', join, { kind: 'join', after: [...gates, 'slow'] }),
    ]);
    for (const gate of gates) await untilStep(host.ws, id, gate, 'suspended');

    if (order === 'at once') await Promise.all(gates.map((gate) => host.ws.submit(id, gate, gate)));
    else {
      for (const [index, gate] of [...order].entries()) {
        const run = await host.ws.submit(id, gate, gate);
        expect(gates.filter((each) => statuses(run)[each] === 'completed')).toEqual(
          [...order.slice(0, index + 1)].sort(),
        );
      }
    }
    expect(join).not.toHaveBeenCalled();
    slow.open(StepResult.ok());
    expect((await host.ws.wait(id)).state).toEqual({ a: 'a', b: 'b', c: 'c' });
    expect(join).toHaveBeenCalledOnce();
  });
});
