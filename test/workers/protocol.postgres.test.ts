// Plays the worker's part over HTTP, so it needs no Temporal. The engine's address for that is a port that nothing has.
import { createApp } from 'runchart';
import { describe, expect, test } from 'vitest';
import { internalsOf } from '../../api/operations/methods.ts';
import { attemptTitle } from '../../machines/attempt.ts';
import { hasRemoteCall } from '../../machines/chart/pins.ts';
import { version } from '../../runtime/remote/protocol.ts';
import { requireRun } from '../../runtime/run.ts';
import { serveApi } from '../http/api.ts';
import { freePort } from '../sign-in/nginx.ts';
import { freshFolder, until, useEngine } from '../support/index.ts';

const host = useEngine({ temporal: { address: `127.0.0.1:${await freePort()}` } });
let serial = 0;

async function workerOf(name: string, queues = ['linux']) {
  const { token } = await host.ws.createToken({ name, scopes: ['work'], queues });
  const post = async (route: string, body: object) => {
    const init = { method: 'POST', headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
    const response = await createApp(host.engine, { token: 'admin' }).request(`/v1/work/${route}`, init);
    return { status: response.status, ...(await response.json()) };
  };
  /** Claims the call of the step at an address, once it has one. */
  async function claim(runId: string, address: string, secret = `a-secret-of-call-${++serial}`) {
    const { frame, step, record } = await until(
      async () => {
        const { identity, snapshot } = await requireRun(internalsOf(host.engine).node, {
          workspace: host.ws.name,
          id: runId,
        });
        const { chart } = identity.template;
        const calls = chart.instances(snapshot).filter((each) => hasRemoteCall(snapshot, each));
        return calls.find((each) => chart.scopes.addressOf(each.frame, each.step.id) === address);
      },
      { what: address },
    );
    const ticket = { runId, frame, step: step.number, call: record.call, secret };
    const report = (fields: object) => post('report', { ticket, batch: 1000, output: [], ...fields });
    return {
      ...(await post('claim', { ticket, worker: name, version })),
      ticket,
      report,
      end: (type: string, fields = {}) => report({ end: { type, step: step.id, ...fields } }),
      complete: (writes?: object) =>
        report({ end: { type: 'completed', completion: { step: step.id, writes }, endsRun: false } }),
    };
  }
  return { post, claim };
}

const remote = (id: string, fields = {}) => ({ id, run: 'true', ...fields });
const appending = { outputKey: 'list', reducer: 'append' };
const once = { extras: { idempotent: false } };
const textOf = async (id: string) => (await host.ws.logs(id)).items.map(({ text }) => text).join('');

describe('a call', () => {
  test('belongs to the worker that claimed it, and a repeated claim or batch counts once', async () => {
    const [a, b, gpu] = await Promise.all([workerOf('a'), workerOf('b'), workerOf('c', ['gpu'])]);
    const id = await host.start([remote('one', { runsOn: 'linux', outputKey: 'said' })]);
    expect((await gpu.claim(id, 'one')).status).toBe(403);
    const call = await a.claim(id, 'one');
    expect((await a.claim(id, 'one', call.ticket.secret)).status).toBe(200);
    const rival = await b.claim(id, 'one');
    expect([rival.status, (await rival.complete({ said: 'forged' })).status]).toEqual([409, 409]);
    expect((await gpu.post('check', { ticket: call.ticket })).status).toBe(409);

    const output = [
      { type: 'log', stream: 'stdout', text: 'line\n' },
      { type: 'cost', cents: 2, tokens: 0 },
    ];
    await call.report({ batch: 1, output });
    await host.restart();
    await call.report({ batch: 1, output });
    expect([(await call.complete({ said: 'first' })).status, (await call.complete({ said: 'second' })).status]).toEqual(
      [200, 409],
    );
    expect(await host.ws.wait(id)).toMatchObject({ status: 'completed', state: { said: 'first' }, costCents: 2 });
    expect(await textOf(id)).toBe('line\n');
    expect(JSON.stringify(await host.ws.history(id))).not.toContain(call.ticket.secret);
  });

  test('starts the runs of an event once, though the request to publish it is repeated', async () => {
    const templateId = await host.save({ on: [{ event: 'built' }], steps: [remote('one')] });
    const worker = await workerOf('a');
    const call = await worker.claim(await host.start([{ id: 'one', runsOn: 'linux', bodyKey: 'my.build' }]), 'one');
    const [first, second] = [crypto.randomUUID(), crypto.randomUUID()];
    for (const id of [first, first, second])
      expect((await worker.post('publish', { ticket: call.ticket, event: { type: 'built' }, id })).status).toBe(200);
    await call.complete();
    expect((await host.ws.listRuns({ templateId })).items).toHaveLength(2);
  });

  test('cannot complete another step, end the run or start another', async () => {
    const worker = await workerOf('a');
    const steps = [remote('one', { runsOn: 'linux' }), { id: 'gate', ask: 'Ship?' }];
    const id = await host.start(steps);
    await (await worker.claim(id, 'one')).report({
      end: { type: 'completed', completion: { step: 'gate', route: 'approved' }, endsRun: false },
    });
    expect((await host.idle(id)).steps.map(({ status }) => status)).toEqual(['completed', 'completed', 'suspended']);

    const child = {
      kind: 'child',
      id: crypto.randomUUID(),
      templateId: await host.save([remote('x')]),
      input: {},
      dropAnswers: false,
    };
    for (const fields of [
      { end: { type: 'completed', completion: { step: 'one' }, endsRun: true } },
      { end: { type: 'step.suspended', step: 'one', wait: { kind: 'tasks', ids: [child.id] } }, spawns: [child] },
    ]) {
      const other = await host.start(steps);
      const call = await worker.claim(other, 'one');
      expect((await worker.post('publish', { ticket: call.ticket, event: { type: 'deploy' } })).status).toBe(403);
      await call.report(fields);
      expect((await host.ws.wait(other)).error).toMatch(/^Step "one" failed: Its worker/);
    }
  });

  test.each([
    [{}, 'completed'],
    [once, 'failed'],
  ])('that its restarted worker no longer has is interrupted: %j', async (fields, status) => {
    const [a, b] = await Promise.all([workerOf('a'), workerOf('b')]);
    const id = await host.start([remote('one', { runsOn: 'linux', ...fields })]);
    const before = await a.claim(id, 'one');
    expect((await a.claim(id, 'one')).status).toBe(409);
    expect((await before.complete()).status).toBe(409);
    if (status === 'completed') await (await b.claim(id, 'one')).complete();
    expect((await host.ws.wait(id)).status).toBe(status);
  });

  test.each([[{ steps: [remote('one', { runsOn: 'linux' })] }], [{ runsOn: 'linux', steps: [remote('one')] }]])(
    'is made again however often its worker is stopped in good order: %j',
    async (template) => {
      const worker = await workerOf('a');
      const id = await host.start(template);
      for (let stops = 0; stops < 10; stops++) await (await worker.claim(id, 'one')).end('interrupted');
      await (await worker.claim(id, 'one')).complete();
      expect((await host.ws.wait(id)).status).toBe('completed');
    },
  );

  test('that is cancelled while Temporal is down holds the handlers back until its worker has had time to ask', async () => {
    const worker = await workerOf('a');
    const rollback = remote('rollback', { run: `'${process.execPath}' -p 'Date.now()'`, outputKey: 'beganAt' });
    const id = await host.start({ steps: [remote('deploy', { runsOn: 'linux' })], finally: [rollback] });
    await until(async () =>
      (await host.ws.getRun(id)).steps.some(({ remote }) => remote?.waitingFor?.includes('Temporal')),
    );
    const { ticket } = await worker.claim(id, 'deploy');
    const cancelledAt = Date.now();
    await host.ws.cancel(id);
    expect((await worker.post('check', { ticket })).status).toBe(409);
    expect(Number((await host.ws.wait(id)).state.beganAt) - cancelledAt).toBeGreaterThan(5000);
  });
});

describe('steps that share a worker', () => {
  const pair = [remote('one', appending), remote('two', { after: 'one', ...appending })];

  test.each([
    ['a template', { runsOn: 'linux', steps: pair }, ''],
    ['a block', { steps: [{ id: 'block', runsOn: 'linux', steps: pair }] }, ''],
    ['a repeat', { steps: [{ id: 'block', runsOn: 'linux', repeat: { until: 'true' }, steps: pair }] }, '[1]'],
  ])('start again, without what they wrote, when %s loses its files', async (_, template, round) => {
    const [a, b] = await Promise.all([workerOf('a'), workerOf('b')]);
    const id = await host.start(template);
    const first = await a.claim(id, `one${round}`);
    await first.complete({ list: 'lost' });
    expect((await b.claim(id, `two${round}`)).status).toBe(409);
    const second = await a.claim(id, `two${round}`);
    expect(second.result.request.folder).toBe(first.result.request.folder);
    await second.end('lostFiles');

    const again = await b.claim(id, `one${round}`);
    expect(again.result.request.folder).not.toBe(first.result.request.folder);
    await again.complete({ list: 'one' });
    await (await b.claim(id, `two${round}`)).end('step.failed', { error: 'broken', retry: false });
    expect(await host.ws.wait(id)).toMatchObject({ status: 'failed', state: { list: ['one'] } });
    const { items } = (await (await serveApi(host)).get(`/v1/runs/${id}/attempts`)).body;
    expect(items.map((each) => `${each.stepId} ${each.status}: ${attemptTitle(each)}`)).toEqual([
      'one completed: Attempt 1',
      'two interrupted: Attempt 1',
      'one completed: Attempt 1, after losing a worker',
      'two failed: Attempt 1, after losing a worker',
    ]);

    await host.ws.retry(id);
    expect((await a.claim(id, `two${round}`)).status).toBe(409);
    const retried = await b.claim(id, `two${round}`);
    expect(retried.result.expectsFolder).toBe(true);
    await retried.complete({ list: 'two' });
    expect(await host.ws.wait(id)).toMatchObject({ status: 'completed', state: { list: ['one', 'two'] } });

    // A fork has no copy of the worker's folder, so it cannot keep "one".
    const fork = await host.ws.fork(id, { fromStep: 'two', state: { extra: 1 } });
    await (await a.claim(fork.id, `one${round}`)).end('lostFiles');
    await (await a.claim(fork.id, `one${round}`)).complete({ list: 'x' });
    await (await a.claim(fork.id, `two${round}`)).complete({ list: 'y' });
    expect((await host.ws.wait(fork.id)).state).toEqual({ list: ['x', 'y'], extra: 1 });
  });

  test('tell their worker to look for the folder once it has reported from there, and not before', async () => {
    const worker = await workerOf('a');
    const steps = [remote('left'), remote('right'), remote('last', { after: 'left' })];
    const id = await host.start({ runsOn: 'linux', steps });
    const [left, right] = [await worker.claim(id, 'left'), await worker.claim(id, 'right')];
    await left.complete();
    const last = await worker.claim(id, 'last');
    expect([left, right, last].map(({ result }) => result.expectsFolder)).toEqual([false, false, true]);
    await Promise.all([right.complete(), last.complete()]);

    const waiting = await host.start([{ id: 'own', runsOn: 'linux', bodyKey: 'my.wait' }]);
    await (await worker.claim(waiting, 'own')).end('step.suspended', { wait: { kind: 'time', deadline: 0 } });
    const resumed = await worker.claim(waiting, 'own');
    expect(resumed.result.expectsFolder).toBe(true);
    await resumed.complete();
  });

  test('each item has a worker of its own, and only the item that lost it starts again', async () => {
    const [a, b] = await Promise.all([workerOf('a'), workerOf('b')]);
    const id = await host.start([{ id: 'all', runsOn: 'linux', each: [1, 2], steps: pair, outputKey: 'items' }]);
    await (await a.claim(id, 'one[0]')).complete({ list: 'a' });
    await (await b.claim(id, 'one[1]')).complete({ list: 'b' });
    await (await b.claim(id, 'two[1]')).end('lostFiles');
    await (await a.claim(id, 'one[1]')).complete({ list: 'again' });
    for (const address of ['two[0]', 'two[1]']) await (await a.claim(id, address)).complete();
    expect((await host.ws.wait(id)).state.items).toEqual([{ list: ['a'] }, { list: ['again'] }]);
  });

  test('fail for good if a step that is not idempotent had begun, and their handlers run elsewhere', async () => {
    const [a, b] = await Promise.all([workerOf('a'), workerOf('b')]);
    const steps = [remote('deploy', once), remote('verify', { after: 'deploy' })];
    const onFailure = [remote('rollback', { undoes: 'deploy' })];
    const tolerant = { continueOnFail: true, retryPolicy: { maxAttempts: 3, initialDelayMs: 0 } };
    const id = await host.start([{ id: 'block', runsOn: 'linux', steps, onFailure, ...tolerant }]);
    await (await a.claim(id, 'deploy')).complete();
    await (await a.claim(id, 'verify')).end('lostFiles');
    await (await b.claim(id, 'rollback')).complete();
    expect((await host.ws.wait(id)).error).toContain(
      'The worker a was lost with the files of "block". It was not started again, because "deploy" is not idempotent and had begun',
    );
  });

  test('are not retried or forked without the files that a lost worker had', async () => {
    const worker = await workerOf('a');
    const id = await host.start({
      runsOn: 'linux',
      steps: [remote('deploy', once), remote('verify', { after: 'deploy' })],
    });
    await (await worker.claim(id, 'deploy')).complete();
    await (await worker.claim(id, 'verify')).end('lostFiles');
    expect((await host.ws.wait(id)).status).toBe('failed');
    await expect(host.ws.retry(id)).rejects.toThrow('would repeat "deploy", which is not idempotent');
    await expect(host.ws.fork(id, { fromStep: 'verify' })).rejects.toThrow(
      'The files of "deploy" were left on a worker',
    );
  });

  test('are retried on the commit that a lost worker had checked out, whichever node is asked', async () => {
    const [a, b] = await Promise.all([workerOf('a'), workerOf('b')]);
    const steps = [{ id: 'code', checkout: 'app' }, remote('test', { after: 'code' })];
    const id = await host.start({ runsOn: 'linux', steps, onFailure: [remote('report')] });
    const first = await a.claim(id, 'code');
    await first.complete({ commit_sha: 'abc' });
    await (await a.claim(id, 'test')).end('step.failed', { error: 'No', retry: false });
    await (await a.claim(id, 'report')).end('lostFiles');
    await (await b.claim(id, 'report')).complete();
    await host.ws.wait(id);
    await host.ws.retry(id);
    await host.restart({ home: freshFolder() });
    expect([first.result.commit, (await b.claim(id, 'code')).result.commit]).toEqual([undefined, 'abc']);
    await host.restart();
  });

  test('a gate stays on the node, and its worker gives only the diff', async () => {
    const worker = await workerOf('a');
    const steps = [
      { id: 'code', checkout: 'app' },
      { id: 'gate', after: 'code', ask: 'Ship?', show: ['diff'] },
    ];
    const diff = { type: 'diff', base: 'abc', files: [], unlisted: 0 };
    const start = async () => {
      const id = await host.start({ runsOn: 'linux', steps });
      await (await worker.claim(id, 'code')).complete();
      return [id, await worker.claim(id, 'gate')] as const;
    };
    const [id, call] = await start();
    await call.end('step.inspected', { diff });
    expect((await host.idle(id)).steps.at(-1).waitingFor).toMatchObject({ kind: 'answer', show: [diff] });
    const [forged, other] = await start();
    await other.complete({ gate: { decision: 'approved' } });
    expect((await host.ws.wait(forged)).error).toContain('a result of the wrong kind');
  });
});

describe('without workers', () => {
  test('a start is refused unless it is local, which only an admin may ask for', async () => {
    await host.restart({ temporal: undefined });
    const child = await host.save([{ id: 'a', runsOn: 'gpu', run: 'echo here', outputKey: 'said' }]);
    const parent = await host.save([
      { id: 'call', bodyKey: 'flow.callPipeline', outputKey: 'child', extras: { templateId: child } },
    ]);
    await expect(host.ws.start(child)).rejects.toMatchObject({ code: 'not-configured' });
    expect((await host.ws.wait((await host.ws.start(parent)).id)).error).toContain('needs workers of the queue "gpu"');
    expect((await host.ws.wait((await host.ws.start(parent, { local: true })).id)).state.child).toEqual({
      said: 'here',
    });
    expect((await host.ws.wait((await host.ws.start(child, { dryRun: true })).id)).status).toBe('completed');
    const { token } = await host.ws.createToken({ name: 'ci', scopes: ['run'] });
    const init = {
      method: 'POST',
      headers: { Authorization: `Bearer ${token}` },
      body: JSON.stringify({ templateId: child, local: true }),
    };
    expect((await createApp(host.engine, { token: 'admin' }).request('/v1/runs', init)).status).toBe(403);
  });

  test('check finds the steps that count on files of another machine', async () => {
    const code = { id: 'code', checkout: 'app' };
    const { warnings } = await host.ws.putTemplate({
      id: 'a',
      steps: [code, remote('test', { after: 'code', runsOn: 'linux' })],
    });
    expect(warnings.map(({ code }) => code)).toEqual(['other-machine']);
    const steps = [code, remote('test', { after: 'code' }), remote('ship', { after: 'test', runsOn: 'linux' })];
    const rules = [{ step: 'ship', requires: { step: 'test', unchanged: true } }];
    await expect(host.save({ steps, rules })).rejects.toThrow('may work on different machines');
    await host.save({ runsOn: 'linux', steps, rules });
    await expect(host.ws.createToken({ name: 'w', scopes: ['work'] })).rejects.toThrow('--queue');
  });
});

test('a result with too many values fails its attempt, and a far larger report is not parsed', async () => {
  await host.restart({ limits: { values: 1000 } });
  const id = await host.start([remote('one', { runsOn: 'linux', outputKey: 'list', retryPolicy: { maxAttempts: 1 } })]);
  const call = await (await workerOf('large')).claim(id, 'one');
  expect(await call.complete({ list: Array(3000).fill({}) })).toMatchObject({ status: 413, code: 'limit' });
  await call.complete({ list: Array(1000).fill({}) });
  expect(await host.ws.wait(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('limits.values') });
  await host.restart();
});

test('a step that stays on the server cannot store or restore the files of its block', async () => {
  const steps = [{ id: 'nap', bodyKey: 'flow.sleep', extras: { durationMs: 1 }, artifacts: ['dist'] }];
  await expect(host.ws.putTemplate({ id: 'stays', runsOn: 'linux', steps })).rejects.toThrow(
    "its body stays on the server, so artifacts cannot reach the worker's folder",
  );
});
