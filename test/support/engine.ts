import { createEngine } from 'runchart';
import { afterAll, beforeAll, beforeEach, onTestFinished } from 'vitest';
import type { Engine, EngineOptions, StartOptions, Workspace } from '../../api/engine.ts';
import { hasEnded, type PipelineRun } from '../../machines/run.ts';
import { systemClock } from '../../runtime/clock.ts';
import { scriptedBodies } from './steps.ts';
import { createStore, removeStore, type Store } from './store.ts';

/** A list of steps, or a template that may lack an id. */
export type TemplateDraft = object[] | { id?: string; steps: object[]; [field: string]: unknown };

export interface Host {
  readonly engine: Engine;
  readonly store: Store;
  /** The current test's own workspace, on the current engine. */
  readonly ws: Workspace;
  /** Closes the engine and opens another on the same store. The options last until the test ends. */
  restart(options?: EngineOptions, whileDown?: () => unknown): Promise<void>;
  /** Saves a template in `ws` and gives its id. */
  save(template: TemplateDraft): Promise<string>;
  /** Saves and starts, and gives the run's id. */
  start(template: TemplateDraft, options?: StartOptions): Promise<string>;
  /** Saves, starts, and gives the run once it has ended. */
  run(template: TemplateDraft, options?: StartOptions): Promise<PipelineRun>;
  /** Saves, starts, and gives the run once it has ended or every open step waits. */
  runUntilIdle(template: TemplateDraft, options?: StartOptions): Promise<PipelineRun>;
  /** The run, once it has ended or every open step waits. */
  idle(runId: string): Promise<PipelineRun>;
}

/** For tests that fake `Date`. Without a clock, an engine on a server would follow the database's. */
export const dateClock = { ...systemClock };

let serial = 0;

/**
 * One engine for the file or `describe` block that calls this, with the scripted bodies, and a workspace for each test.
 *
 * @example
 * const host = useEngine();
 * test('writes', async () => expect((await host.run([set('a', 1)])).state).toEqual({ a: 1 }));
 */
export function useEngine(options: EngineOptions = {}): Host {
  let store: Store;
  let engine: Engine;
  let workspaceName = 'default';
  let hasOtherOptions = false;

  const host: Host = {
    get engine() {
      return engine;
    },
    get store() {
      return store;
    },
    get ws() {
      return engine.workspace(workspaceName);
    },
    async restart(otherOptions, whileDown) {
      await engine.close();
      hasOtherOptions = true;
      await whileDown?.();
      engine = await createEngine(withScriptedBodies({ ...store, ...options, ...otherOptions }));
      hasOtherOptions = otherOptions !== undefined;
    },
    save: (template) => save(host.ws, template),
    start: (template, startOptions) => start(host.ws, template, startOptions),
    run: async (template, startOptions) => host.ws.wait(await host.start(template, startOptions)),
    runUntilIdle: async (template, startOptions) => host.idle(await host.start(template, startOptions)),
    idle: (runId) => host.ws.wait(runId, { orSuspended: true }),
  };

  beforeAll(async () => {
    store = await createStore();
    engine = await createEngine(withScriptedBodies({ ...store, ...options }));
  });
  beforeEach(() => {
    workspaceName = `test-${++serial}`;
    return async () => {
      if (hasOtherOptions) await host.restart();
      await cancelOpenRuns(host.ws);
    };
  });
  afterAll(async () => {
    await engine?.close();
    if (store) removeStore(store);
  });
  return host;
}

/** An engine with the scripted bodies that closes when the current test ends. */
export async function openEngine(options: EngineOptions): Promise<Engine> {
  const engine = await createEngine(withScriptedBodies(options));
  onTestFinished(() => engine.close());
  return engine;
}

export async function save(workspace: Workspace, template: TemplateDraft): Promise<string> {
  const fields = Array.isArray(template) ? { steps: template } : template;
  return (await workspace.putTemplate({ id: `template_${++serial}`, ...fields })).id;
}

export async function start(workspace: Workspace, template: TemplateDraft, options?: StartOptions): Promise<string> {
  return (await workspace.start(await save(workspace, template), options)).id;
}

function withScriptedBodies(options: EngineOptions): EngineOptions {
  return { ...options, bodies: { ...scriptedBodies, ...options.bodies } };
}

/** What one test leaves executing must not take the next test's worker slots, or start again on its restarts. */
async function cancelOpenRuns(workspace: Workspace): Promise<void> {
  const { items } = await workspace.listRuns({ limit: 1000 });
  const open = items.filter((run) => !hasEnded(run.status));
  // Some end by themselves meanwhile, as children do with their parents.
  await Promise.allSettled(open.map((run) => workspace.cancel(run.id)));
}
