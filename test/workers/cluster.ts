import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createApp } from 'runchart';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { listen } from '../../api/http/listen.ts';
import { internalsOf } from '../../api/operations/methods.ts';
import { createStore, openEngine, removeStore, type Store, until } from '../support/index.ts';
import { startTemporal, startWorker, type TemporalServer } from './programs.ts';

/** One Temporal for the file. Each test that asks for a server gets an engine in this process, with a workspace of its own. */
export function useCluster() {
  let folder: string;
  let temporal: TemporalServer;
  let store: Store;
  let serial = 0;
  beforeAll(async () => {
    folder = realpathSync(mkdtempSync(join(tmpdir(), 'runchart-cluster-')));
    [temporal, store] = await Promise.all([startTemporal(folder), createStore()]);
  });
  afterAll(async () => {
    await temporal?.kill();
    if (store) removeStore(store);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });

  /** Gives the path of a folder or file that no other test has. */
  const pathOf = (name: string) => join(folder, `${name}-${++serial}`);

  async function worker(env: Record<string, string>, args: string[], home = pathOf('worker')) {
    const started = await startWorker(home, env, args);
    onTestFinished(async () => void (await started.kill()));
    return Object.assign(started, { folder: home });
  }

  async function serve(options = {}) {
    const engine = await openEngine({
      ...store,
      temporal: { address: temporal.address, workerTimeoutMs: 120_000 },
      ...options,
    });
    const { url, close } = await listen(createApp(engine, { token: 'admin-token' }), '127.0.0.1', 0);
    onTestFinished(close);
    const ws = engine.workspace(`test-${++serial}`);
    const { token } = await ws.createToken({ name: 'worker', scopes: ['work'], queues: ['linux', 'gpu'] });
    const env = { RUNCHART_URL: url, RUNCHART_TOKEN: token };
    return {
      engine,
      ws,
      env,
      /** The setting refuses a timeout that is short enough for a test to wait out. */
      setWorkerTimeout(workerTimeoutMs: number) {
        Object.assign(internalsOf(engine).node.settings.temporal, { workerTimeoutMs });
      },
      worker: (args = ['--queue', 'linux'], home?: string) => worker(env, args, home),
      async start(template: object, startOptions?: object) {
        const id = `template-${++serial}`;
        await ws.putTemplate({ id, ...template });
        return (await ws.start(id, startOptions)).id;
      },
      /** Waits until a step of a run passes a test, and gives the step. */
      step: (runId: string, id: string, test: (step) => unknown) =>
        until(async () => (await ws.getRun(runId)).steps.find((step) => step.id === id && test(step)), {
          what: `${id}: ${test}`,
          timeoutMs: 90_000,
        }),
    };
  }

  return {
    get temporal() {
      return temporal;
    },
    pathOf,
    worker,
    serve,
  };
}

export function linesOf(file: string): string[] {
  try {
    return readFileSync(file, 'utf8').split('\n').filter(Boolean);
  } catch {
    return [];
  }
}

export const waitFor = (file: string) => `until [ -e '${file}' ]; do sleep 0.1; done`;

export function isAlive(pid: string): boolean {
  try {
    return !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
