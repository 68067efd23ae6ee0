import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../api/http/client.ts';
import { version } from '../../runtime/remote/protocol.ts';
import { freePort } from '../sign-in/nginx.ts';
import { freshRepo } from '../spaces/repositories.ts';
import { freshStore, until } from '../support/index.ts';
import { isAlive, linesOf, useCluster, waitFor } from './cluster.ts';
import { findTemporal, runchart } from './programs.ts';

const patiently = { timeoutMs: 90_000 };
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
    const { ws, start, step, worker } = await cluster.serve({ workerTimeoutMs: 6000 });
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
