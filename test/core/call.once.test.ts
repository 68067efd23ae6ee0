import { defineBody, StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { defaultLimits } from '../../machines/limits.ts';
import { executeCall } from '../../runtime/call/execute.ts';
import { CallOutput } from '../../runtime/call/output.ts';
import { callRequestOf } from '../../runtime/call/request.ts';
import { Simulation } from './simulation.ts';

const throughJson = (value) => JSON.parse(JSON.stringify(value));
const seenBy = (ctx) => ({
  rendered: ctx.render('{{first.list.1}} {{name}} {{skipped}} {{pipeline_run_id}}'),
  known: [ctx.state, ctx.input, ctx.config, ctx.attempt, ctx.idempotencyKey, ctx.template.id, ctx.memo ?? null],
});

/** Gives the request for the step `second` of a run in which `first` has completed, and a way to execute requests. */
function prepare(body) {
  const bodies = new Map([['test.body', defineBody(body)]]);
  const steps = [
    { id: 'first', bodyKey: 'test.body' },
    { id: 'off', bodyKey: 'test.body', outputKey: 'skipped', extras: { runWhen: { key: 'name', in: ['Bob'] } } },
    { id: 'second', bodyKey: 'test.body', after: 'first', outputKey: 'out', extras: { own: [1] } },
  ];
  const simulation = new Simulation({ steps }, bodies, { name: 'Zoë\u0000\ud800' });
  const stepOf = (id) =>
    simulation.run.identity.template.chart.instances(simulation.run.snapshot).find(({ step }) => step.id === id);
  const end = (step, result) => {
    const { call } = stepOf(step).record;
    simulation.take({ reports: [{ type: 'ended', step, call, result, at: simulation.now }] });
  };
  end('first', { type: 'completed', completion: { step: 'first', writes: { first: { list: [1, 2] } } } });

  const execute = async (request) => {
    const reports = [];
    const shared = { secret: () => undefined, limits: defaultLimits, now: () => simulation.now };
    // A stack in the log names the test's own lines, which differ between the two ways.
    const report = (each) => reports.push({ ...each, text: each.text?.replace(/\n +at .*/g, '') });
    const output = new CallOutput({ ...shared, step: 'second', call: 1, attempt: 1, secrets: [], report });
    const response = await executeCall(request, { ...shared, bodies, output, suspendedStepTimeoutMs: 1000 });
    output.close();
    return { ...response, reports };
  };
  /** Executes the call as it is and after a trip through JSON, and gives what both must give. */
  const executeBothWays = async () => {
    const request = callRequestOf(simulation.run, stepOf('second'));
    const local = await execute(request);
    expect(throughJson(await execute(throughJson(request)))).toEqual(local);
    return local;
  };
  return { simulation, end, execute, executeBothWays, request: callRequestOf(simulation.run, stepOf('second')) };
}

test('a body sees the same run, and reports the same, when its request and response travel as JSON', async () => {
  const run = (ctx) => {
    ctx.log('working');
    ctx.addCost({ cents: 2 });
    return StepResult.ok({ mutatedState: { out: seenBy(ctx) } });
  };
  const { result, reports } = await prepare({ run }).executeBothWays();
  expect(result.completion.writes.out.rendered).toBe('2 Zoë\u0000\ud800  run');
  expect(reports.map(({ type }) => type)).toEqual(['log', 'cost']);
});

test.each([
  ['a route', () => StepResult.route('left'), { completion: { route: 'left' } }],
  ['a throw', () => Promise.reject(new Error('It broke')), { type: 'step.failed', error: 'It broke' }],
  ['a date', () => StepResult.suspendUntil(new Date(5000)), { wait: { kind: 'time', deadline: 5000 } }],
  ['a gate', () => StepResult.suspendUntilAnswer({ prompt: 'Go?' }), { wait: { kind: 'answer', prompt: 'Go?' } }],
])('%s survives the trip', async (_, run, result) => {
  expect(await prepare({ run }).executeBothWays()).toMatchObject({ result });
});

test('a resumed body gets its memo and what ended its wait', async () => {
  const { simulation, end, executeBothWays } = prepare({
    run: () => StepResult.suspendUntilEvent('go', { memo: { page: 2 } }),
    resume: (ctx, { event }) => StepResult.ok({ mutatedState: { out: [ctx.memo, event.data] } }),
  });
  end('second', throughJson((await executeBothWays()).result));
  simulation.take({ commands: [{ type: 'send', event: { type: 'go', data: 7 } }] });
  expect((await executeBothWays()).result.completion.writes).toEqual({ out: [{ page: 2 }, 7] });
});

test('the tasks and children that a body asks for are JSON', async () => {
  const run = (ctx) =>
    StepResult.suspendUntilTasksComplete([ctx.createTask({ prompt: 'Do it' }), ctx.startChild('other')]);
  const { execute, request } = prepare({ run });
  const response = await execute(throughJson(request));
  expect(throughJson(response)).toEqual(response);
  expect(response.spawns.map(({ id }) => id)).toEqual(response.result.wait.ids);
});
