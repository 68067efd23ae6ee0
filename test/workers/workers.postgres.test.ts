import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createClient } from '../../api/http/client.ts';
import { version } from '../../runtime/remote/protocol.ts';
import { Temporal } from '../../runtime/remote/temporal.ts';
import { taskQueueOfWorker } from '../../runtime/remote/temporal-settings.ts';
import { freePort } from '../sign-in/nginx.ts';
import { commit, freshRepo } from '../spaces/repositories.ts';
import { freshStore, until } from '../support/index.ts';
import { isAlive, linesOf, useCluster, waitFor } from './cluster.ts';
import { findTemporal, runchart } from './programs.ts';
import { startGateway } from './temporal-gateway.ts';

const patiently = { timeoutMs: 90_000 };
const stubEnvs = (env: Record<string, string>) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
};
const logOf = async (ws, id: string) => (await ws.logs(id)).items.map(({ text }) => text).join('');

describe.skipIf(!findTemporal())('workers', { timeout: 240_000 }, () => {
  const cluster = useCluster();

  test('a block builds on one queue, a step on another runs its artifact, and a killed server loses neither', async () => {
    const { home, databaseUrl } = await freshStore();
    const [folder, executions, mayEnd] = ['server', 'executions', 'may-end'].map(cluster.pathOf);
    mkdirSync(folder);
    const repos = [{ id: 'app', url: `file://${freshRepo()}` }];
    const project = { home, databaseUrl, repos, leaseMs: 8000, temporal: { address: cluster.temporal.address } };
    writeFileSync(join(folder, 'runchart.yaml'), JSON.stringify(project));
    const port = String(await freePort());
    const admin = { RUNCHART_URL: `http://127.0.0.1:${port}`, RUNCHART_TOKEN: 'admin-token' };
    const serve = async () => {
      const server = runchart(folder, ['serve', '--port', port], { RUNCHART_TOKEN: 'admin-token' });
      onTestFinished(async () => void (await server.kill()));
      await server.prints(/Listening on/);
      return server;
    };
    const command = async (...args: string[]) => {
      const program = runchart(cluster.pathOf('laptop'), args, admin);
      expect(await program.exited, program.output).toBe(0);
      return program.output;
    };
    const first = await serve();
    const ws = createClient({ url: admin.RUNCHART_URL, token: admin.RUNCHART_TOKEN }, undefined);
    const workerOf = async (queue: string) => {
      const [token] = (await command('tokens', 'create', queue, '--scope', 'work', '--queue', queue)).match(/rct_\S+/);
      return cluster.worker({ ...admin, RUNCHART_TOKEN: token, WHERE: queue }, ['--queue', queue]);
    };
    await ws.putTemplate({
      id: 'train',
      steps: [
        {
          id: 'build',
          runsOn: 'linux',
          steps: [
            { id: 'code', checkout: 'app' },
            {
              id: 'compile',
              after: 'code',
              run: 'git rev-parse HEAD\nmkdir dist\necho "echo built on $WHERE, run on \\$WHERE" >dist/train\nchmod +x dist/train',
              artifacts: ['dist/**'],
            },
          ],
        },
        {
          id: 'train',
          after: 'build',
          runsOn: 'gpu',
          restore: ['compile'],
          run: `echo once >>'${executions}'\necho started >&2\n${waitFor(mayEnd)}\necho meanwhile >&2\n./dist/train\necho ended >>'${executions}'`,
          outputKey: 'said',
          extras: { idempotent: false },
        },
      ],
    });
    const { id } = await ws.start('train');
    const linux = await workerOf('linux');
    await until(async () => (await ws.getRun(id)).steps.at(-1).remote, patiently);
    expect(await command('show', id)).toContain('No worker of the queue "gpu" has taken it yet');
    await until(
      async () => (await ws.listWorkers()).items.every((each) => each.backlog + each.workers.length === 1),
      patiently,
    );
    expect(await command('workers')).toMatch(new RegExp(`gpu +1 +none\\nlinux +0 +${linux.id}`));
    const gpu = await workerOf('gpu');
    await until(async () => (await logOf(ws, id)).includes('started'), patiently);
    expect((await ws.getRun(id)).steps.at(-1).remote).toEqual({ queue: 'gpu', worker: gpu.id });

    await first.kill();
    writeFileSync(mayEnd, '');
    await until(() => linesOf(executions).includes('ended'), patiently);
    await serve();
    await until(async () => (await ws.getRun(id)).finishedAt, patiently);
    expect(await ws.getRun(id)).toMatchObject({ status: 'completed', state: { said: 'built on linux, run on gpu' } });
    expect(linesOf(executions)).toEqual(['once', 'ended']);
    expect((await logOf(ws, id)).match(/started|meanwhile/g)).toEqual(['started', 'meanwhile']);
    const { items } = await ws.history(id);
    expect(items.filter((entry) => entry.type === 'step.done' && entry.results[0].step === 'train')).toHaveLength(1);
  });

  test('a worker has its own bodies and secrets, and a cancel, a kill and a timeout stop its processes', async () => {
    const { ws, start, step, worker } = await cluster.serve();
    const home = cluster.pathOf('worker');
    mkdirSync(join(home, 'secrets'), { recursive: true });
    writeFileSync(join(home, 'secrets/DEPLOY_KEY'), 'only-on-the-worker');
    writeFileSync(join(home, 'runchart.yaml'), 'bodies: [bodies.mjs]\nsecrets: { dir: secrets }');
    writeFileSync(
      join(home, 'bodies.mjs'),
      `export default {
        'my.ask': {
          run(ctx) {
            ctx.addCost({ cents: 3 });
            ctx.log('key ' + ctx.secret('DEPLOY_KEY'));
            return { type: 'suspendUntilEvent', eventType: 'go', memo: 41 };
          },
          resume: (ctx, { event }) => ({ type: 'ok', mutatedState: { sum: ctx.memo + event.data } }),
        },
      }`,
    );
    await worker(['--queue', 'linux'], home);
    const own = await start({ runsOn: 'linux', secrets: ['DEPLOY_KEY'], steps: [{ id: 'ask', bodyKey: 'my.ask' }] });
    await step(own, 'ask', ({ status }) => status === 'suspended');
    await ws.send(own, { type: 'go', data: 1 });
    expect(await ws.wait(own)).toMatchObject({ status: 'completed', state: { sum: 42 }, costCents: 3, warnings: [] });
    expect(await logOf(ws, own)).toMatch(/^key \*+\n$/);

    const missing = await ws.wait(await start({ steps: [{ id: 'a', runsOn: 'linux', bodyKey: 'my.other' }] }));
    expect(missing.error).toContain('has no body "my.other"');

    const stops = { cancel: (id) => ws.cancel(id), kill: (id) => ws.kill(id, 'a'), timeout: () => {} };
    const errors = await Promise.all(
      Object.entries(stops).map(async ([name, stop]) => {
        const file = cluster.pathOf('pid');
        const timeoutMs = name === 'timeout' ? 5000 : undefined;
        const id = await start({
          steps: [{ id: 'a', runsOn: 'linux', timeoutMs, run: `sleep 600 &\necho $! >'${file}'\nwait` }],
        });
        const pid = await until(() => linesOf(file)[0], patiently);
        await stop(id);
        await until(() => !isAlive(pid));
        return (await ws.wait(id)).error;
      }),
    );
    expect(errors).toEqual([null, expect.stringContaining('It was killed'), expect.stringContaining('timed out')]);
  });

  test('a block whose worker is killed starts again on another, and its gate asks again', async () => {
    const { ws, start, step, worker, setWorkerTimeout } = await cluster.serve();
    setWorkerTimeout(6000);
    const first = await worker();
    const id = await start({
      steps: [
        {
          id: 'block',
          runsOn: 'linux',
          steps: [
            { id: 'write', run: 'pwd >file; echo made', outputKey: 'list', reducer: 'append' },
            { id: 'gate', after: 'write', ask: 'Go on?' },
            { id: 'read', after: 'gate', run: 'cat file', outputKey: 'where' },
          ],
        },
      ],
    });
    const asked = await step(id, 'gate', ({ waitingFor }) => waitingFor);
    const [second] = await Promise.all([worker(), first.kill()]);
    const calledAt = performance.now();
    await ws.submit(id, 'gate', { decision: 'approved' });
    await step(id, 'gate', ({ waitingFor }) => waitingFor && waitingFor.opening !== asked.waitingFor.opening);
    expect(performance.now() - calledAt, 'the time that the worker had to come back').toBeGreaterThan(6000);
    await ws.submit(id, 'gate', { decision: 'approved' });
    expect(await ws.wait(id)).toMatchObject({
      status: 'completed',
      state: { list: ['made'], where: expect.stringContaining(second.folder) },
      warnings: [`The worker ${first.id} was lost with the files of "block", which started again`],
    });
  });

  test('a step goes on while Temporal is down, another waits and says why, and a drained worker finishes its step', async () => {
    const { ws, start, step, worker } = await cluster.serve();
    const only = await worker(['--queue', 'linux', '--drain', '5m']);
    const [executions, mayEnd] = ['executions', 'may-end'].map(cluster.pathOf);
    const run = `echo once >>'${executions}'\n${waitFor(mayEnd)}`;
    const long = await start({ steps: [{ id: 'a', runsOn: 'linux', run, extras: { idempotent: false } }] });
    await until(() => linesOf(executions)[0], patiently);

    await cluster.temporal.kill();
    const quick = { steps: [{ id: 'a', runsOn: 'linux', run: 'true' }] };
    const waiting = await start(quick);
    await step(
      waiting,
      'a',
      ({ remote }) => remote.waitingFor === `Temporal at ${cluster.temporal.address} cannot be reached`,
    );
    expect((await ws.wait(await start({ steps: [{ id: 'here', run: 'true' }] }))).status).toBe('completed');
    await expect(ws.listWorkers()).rejects.toMatchObject({ code: 'temporal-unavailable' });
    await cluster.temporal.start();
    expect((await ws.wait(waiting)).status).toBe('completed');

    only.child.kill('SIGTERM');
    await only.prints(/Taking no more steps/);
    const late = await start(quick);
    writeFileSync(mayEnd, '');
    expect(await only.exited).toBe(0);
    expect((await ws.getRun(long)).status).toBe('completed');
    expect(linesOf(executions)).toEqual(['once']);
    expect((await ws.getRun(late)).steps.at(-1).remote.worker).toBeUndefined();
    await ws.cancel(late);
  });

  test('a fork checks out the commit of its original, unless it starts at the checkout', async () => {
    const { ws, start, worker } = await cluster.serve();
    const origin = freshRepo();
    await Promise.all([ws.putRepo({ id: 'app', url: `file://${origin}` }), worker()]);
    const steps = [
      { id: 'code', checkout: 'app' },
      { id: 'read', after: 'code', run: 'cat file.txt', outputKey: 'text' },
    ];
    const { id } = await ws.wait(await start({ steps: [{ id: 'block', runsOn: 'linux', steps }] }));
    commit(origin, 'second');
    const textOfFork = async (fromStep: string) => (await ws.wait((await ws.fork(id, { fromStep })).id)).state.text;
    expect(await Promise.all(['read', 'code'].map(textOfFork))).toEqual(['first', 'second']);
  });

  test('output that is too large for one request arrives whole, even beside a result that is refused', async () => {
    const { ws, start, worker } = await cluster.serve({ limits: { requestBytes: 20_000, stateBytes: 20_000 } });
    const home = cluster.pathOf('worker');
    const [executions, mayEnd] = ['executions', 'may-end'].map(cluster.pathOf);
    mkdirSync(home);
    writeFileSync(join(home, 'runchart.yaml'), 'bodies: [bodies.mjs]');
    writeFileSync(
      join(home, 'bodies.mjs'),
      `export default {
        'my.loud': {
          run(ctx) {
            ctx.log('a' + '😀'.repeat(40_000));
            return { type: 'suspendUntilEvent', eventType: 'go', match: { key: 'x'.repeat(50_000) } };
          },
          resume: () => ({ type: 'ok' }),
        },
      }`,
    );
    await worker(['--queue', 'linux'], home);
    const run = `echo once >>'${executions}'\nseq 20000 >&2\n${waitFor(mayEnd)}`;
    const script = await start({ steps: [{ id: 'a', runsOn: 'linux', run }] });
    await until(async () => linesOf(executions).length > 1 || (await logOf(ws, script)).endsWith('20000\n'), patiently);
    writeFileSync(mayEnd, '');
    expect([(await ws.wait(script)).status, linesOf(executions)]).toEqual(['completed', ['once']]);
    expect(await logOf(ws, script)).toBe(Array.from({ length: 20_000 }, (_, n) => `${n + 1}\n`).join(''));

    const refused = await ws.wait(await start({ steps: [{ id: 'a', runsOn: 'linux', bodyKey: 'my.loud' }] }));
    expect(refused.error).toContain('The server refused its result');
    expect(await logOf(ws, refused.id)).toBe(`a${'😀'.repeat(40_000)}\n`);
  });

  test('the server and a worker reach Temporal with TLS and an API key, and say what is wrong with those', async () => {
    const { address, env } = await startGateway(cluster.temporal.address);
    const problems = [
      [{ TEMPORAL_API_KEY: 'wrong-key' }, 'refuses it: 16 UNAUTHENTICATED: Wrong API key'],
      [{ TEMPORAL_TLS_SERVER_NAME: 'other.test' }, "over TLS: Hostname/IP does not match certificate's altnames"],
      [{ TEMPORAL_TLS_SERVER_CA_CERT_PATH: env.TEMPORAL_TLS_CLIENT_CERT_PATH }, 'over TLS: self-signed certificate'],
    ] as const;
    for (const [wrong, message] of problems) {
      stubEnvs({ ...env, ...wrong });
      await expect((await cluster.serve({ temporal: { address } })).ws.listWorkers()).rejects.toThrow(message);
    }
    stubEnvs({ ...env, TEMPORAL_TLS_CLIENT_KEY_PATH: cluster.pathOf('missing') });
    const server = await cluster.serve({ temporal: { address } });
    await expect(server.ws.listWorkers()).rejects.toThrow("The TEMPORAL_* variables or Temporal's profile");
    stubEnvs(env);

    const wrongKey = { ...server.env, ...env, TEMPORAL_API_KEY: 'wrong-key' };
    const refused = runchart(cluster.pathOf('worker'), ['worker', '--queue', 'linux'], wrongKey);
    onTestFinished(async () => void (await refused.kill()));
    await cluster.worker({ ...server.env, ...env }, ['--queue', 'linux']);
    const id = await server.start({
      steps: [{ id: 'a', runsOn: 'linux', run: 'printenv TEMPORAL_API_KEY || echo no key' }],
    });
    expect([(await server.ws.wait(id)).status, await logOf(server.ws, id)]).toEqual(['completed', 'no key\n']);
    expect([await refused.exited, refused.output]).toEqual([2, expect.stringContaining('Check TEMPORAL_API_KEY')]);
  });

  test('a worker that does not take its call is lost only if it sends no heartbeat either', async () => {
    const connection = await Connection.connect({ address: cluster.temporal.address });
    onTestFinished(() => connection.close());
    // The heartbeats are dated, so that the speed of this machine does not decide which of them are recent.
    const beat = (worker: string, secondsFromNow: number) =>
      connection.workflowService.recordWorkerHeartbeat({
        namespace: 'default',
        workerHeartbeat: [
          {
            ...{ workerInstanceKey: worker, workerIdentity: worker, status: 1 },
            taskQueue: taskQueueOfWorker('silent', worker),
            heartbeatTime: { seconds: Math.round(Date.now() / 1000) + secondsFromNow },
          },
        ],
      });
    const offerTo = (worker: string, address = cluster.temporal.address) => {
      const temporal = new Temporal({ address, workerTimeoutMs: 1500 });
      onTestFinished(() => temporal.close());
      const ids = { runId: `${worker} ${address}`, frame: '', step: 0, call: 1 };
      return temporal.deliver(
        ids,
        { workspace: 'silent', queue: 'linux', worker },
        new AbortController().signal,
        () => {},
      );
    };
    await Promise.all([beat('busy', 200), beat('dead', -10)]);
    const outcomes = await Promise.all(['busy', 'dead', 'unknown'].map((worker) => offerTo(worker)));
    expect(outcomes).toEqual(['ended', 'unanswered', 'unanswered']);

    const gateway = await startGateway(cluster.temporal.address, { lacks: 'ListWorkers' });
    stubEnvs(gateway.env);
    expect(await offerTo('dead', gateway.address)).toBe('unanswered');
  });

  test('a timeout so short that healthy workers would be lost is refused', async () => {
    await expect(cluster.serve({ temporal: { workerTimeoutMs: '10s' } })).rejects.toThrow('must be at least 15s');
  });

  test('a worker with a wrong token, queue or version is told so, and its token reads nothing else', async () => {
    const { ws, env } = await cluster.serve();
    const { token: reader } = await ws.createToken({ name: 'reader', scopes: ['read', 'run'] });
    const cases = [
      ['rct_wrong', 'linux', 'The token is not one that this server accepts'],
      [reader, 'linux', 'The token lacks the scope "work"'],
      [env.RUNCHART_TOKEN, 'arm', 'The token does not reach the queue "arm". Its queues are: linux, gpu'],
    ];
    for (const [token, queue, message] of cases) {
      const program = runchart(cluster.pathOf('worker'), ['worker', '--queue', queue], {
        ...env,
        RUNCHART_TOKEN: token,
      });
      expect([await program.exited, program.output]).toEqual([2, `runchart: ${message}\n`]);
    }
    const headers = { Authorization: `Bearer ${env.RUNCHART_TOKEN}` };
    const body = JSON.stringify({ version: '9.9.0', queues: ['linux'] });
    const hello = await fetch(`${env.RUNCHART_URL}/v1/work/hello`, { method: 'POST', headers, body });
    expect((await hello.json()).detail).toContain(`This worker is Runchart 9.9.0, and the server is ${version}`);
    for (const path of ['runs', 'templates', 'workers'])
      expect((await fetch(`${env.RUNCHART_URL}/v1/${path}`, { headers })).status).toBe(403);
  });
});
