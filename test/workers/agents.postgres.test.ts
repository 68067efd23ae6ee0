import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../api/http/client.ts';
import { hasEnded } from '../../machines/run.ts';
import { ask, report, scripted, shell, submit, tracker } from '../agents/agents.ts';
import { freePort } from '../sign-in/nginx.ts';
import { freshRepo } from '../spaces/repositories.ts';
import { freshStore, until } from '../support/index.ts';
import { useCluster } from './cluster.ts';
import { findTemporal, runchart } from './programs.ts';

describe.skipIf(!findTemporal())('an agent that only a worker has', { timeout: 240_000 }, () => {
  const cluster = useCluster();

  function projectWith(name: string, project: object): string {
    const folder = cluster.pathOf(name);
    mkdirSync(folder);
    writeFileSync(join(folder, 'runchart.yaml'), JSON.stringify(project));
    return folder;
  }

  test('edits a checkout while the server is killed, and only the files that were tested and shown ship', async () => {
    const store = await freshStore();
    const repos = [{ id: 'app', url: `file://${freshRepo()}` }];
    const temporal = { address: cluster.temporal.address };
    const serverFolder = projectWith('server', { ...store, repos, temporal, leaseMs: 8000 });
    const port = String(await freePort());
    const url = `http://127.0.0.1:${port}`;
    const serve = async () => {
      const server = runchart(serverFolder, ['serve', '--port', port], { RUNCHART_TOKEN: 'admin-token' });
      onTestFinished(async () => void (await server.kill()));
      await server.prints(/Listening on/);
      return server;
    };
    const server = await serve();
    const ws = createClient({ url, token: 'admin-token' }, undefined);
    const runWhen = (id: string, holds: (run) => unknown) =>
      until(
        async () => {
          const run = await ws.getRun(id);
          return (holds(run) || hasEnded(run.status)) && run;
        },
        { what: String(holds), timeoutMs: 90_000 },
      );

    const editThenTalk = ['sh', '-c', 'echo edited >file.txt; exec "$0" "$@"', ...scripted('', 'acp').harness.command];
    const agents = [{ id: 'coder', harness: { type: 'acp', command: editThenTalk } }, shell('writer', 'tee notes.txt')];
    const { token } = await ws.createToken({ name: 'worker', scopes: ['work'], queues: ['linux'] });
    const env = { RUNCHART_URL: url, RUNCHART_TOKEN: token };
    const worker = await cluster.worker(env, ['--queue', 'linux'], projectWith('worker', { agents }));

    const agent = tracker();
    const actions = [report({ costCents: 2 }), agent.hold, agent.mark, report({ costCents: 3 }), submit('I edited it')];
    const steps = [
      { id: 'code', checkout: 'app' },
      ask('edit', 'coder', actions, { after: 'code', mode: 'chat' }),
      ask('explain', 'writer', 'Explain it', { after: 'edit', mode: 'chat', continues: 'edit' }),
      { id: 'tests', after: 'explain', run: 'grep edited file.txt' },
      { id: 'review', after: 'tests', ask: 'Ship?', show: ['diff'] },
      { id: 'ship', after: 'review', run: 'cat file.txt', outputKey: 'shipped' },
    ];
    await ws.putTemplate({
      id: 'change',
      steps: [{ id: 'work', runsOn: 'linux', steps }],
      rules: [{ step: 'ship', requires: { step: 'tests', unchanged: true } }],
    });
    const atGate = ({ status, steps }) =>
      status === 'suspended' && steps.some(({ waitingFor }) => waitingFor?.kind === 'answer');
    const approve = async (id: string) => {
      await ws.submit(id, 'review', { decision: 'approved' });
      return runWhen(id, () => false);
    };

    const { id } = await ws.start('change');
    expect(await runWhen(id, ({ costCents }) => costCents > 0)).toMatchObject({ error: null, costCents: 2 });
    await agent.started();
    await server.kill();
    agent.release();
    await agent.started(2);
    await serve();

    const waiting = await runWhen(id, atGate);
    expect(waiting).toMatchObject({ error: null, costCents: 5 });
    expect(new Set(agent.starts().map((line) => line.split(' ')[0])).size).toBe(1);
    const [diff] = waiting.steps.find((step) => step.id === 'review').waitingFor.show;
    expect(diff.files).toMatchObject([
      { path: 'file.txt', patch: expect.stringContaining('+edited') },
      { path: 'notes.txt', patch: expect.stringMatching(/\+I edited it[\s\S]*\+Explain it/) },
    ]);
    const { items: tasks } = await ws.listTasks({ runId: id });
    expect(tasks.map(({ agentId, status, costCents }) => [agentId, status, costCents])).toEqual([
      ['writer', 'completed', 0],
      ['coder', 'completed', 5],
    ]);
    expect(tasks[0].folder).toContain(worker.folder);
    expect(existsSync(join(store.home, 'checkouts', id))).toBe(false);
    expect(await approve(id)).toMatchObject({ status: 'completed', costCents: 5, state: { shipped: 'edited' } });

    const { id: tampered } = await ws.start('change');
    await runWhen(tampered, atGate);
    const [{ folder }] = (await ws.listTasks({ runId: tampered })).items;
    writeFileSync(join(folder, 'file.txt'), 'untested');
    expect(await approve(tampered)).toMatchObject({ status: 'failed', error: expect.stringContaining('file.txt') });
  });

  test('is stopped when its run is cancelled, or when someone else ends its task', async () => {
    const { ws, worker, start } = await cluster.serve();
    await worker(['--queue', 'linux'], projectWith('worker', { agents: [scripted('coder', 'command')] }));
    const [cancelled, answered] = [tracker(), tracker()];
    const begin = (agent) => start({ steps: [ask('work', 'coder', [agent.hold], { runsOn: 'linux' })] });

    const first = await begin(cancelled);
    await cancelled.started();
    await ws.cancel(first);
    await cancelled.gone();

    const runId = await begin(answered);
    await answered.started();
    const [task] = (await ws.listTasks({ runId })).items;
    await ws.completeTask(task.id, { output: 'by hand' });
    expect(await ws.wait(runId)).toMatchObject({ status: 'completed', state: { work: 'by hand' } });
    await answered.gone();
  });
});
