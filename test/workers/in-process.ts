// Joins a worker's bodies to a node in one process, with neither Temporal nor HTTP between them.
import { mkdirSync, realpathSync } from 'node:fs';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { readOptions } from '../../api/library/options.ts';
import { bindPluginOperations } from '../../api/library/plugin-operations.ts';
import { createWorkspace } from '../../api/library/workspace.ts';
import { answerWorker } from '../../api/worker/answer-worker.ts';
import { openWorkerBodies } from '../../api/worker/bodies.ts';
import { agentSchema } from '../../bodies/agents/definitions.ts';
import { openDatabase } from '../../db/open.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { createNode } from '../../runtime/node/node.ts';
import { freshFolder, freshStore, latch, start } from '../support/index.ts';

const overTheWire = (value) => JSON.parse(JSON.stringify(value));

/** The node executes the worker's bodies in place of its own. Every request is made twice, as after a lost reply. */
export async function nodeWithWorker({ agents = [], teams = [], plugins = [] } = {}) {
  const store = await freshStore();
  const home = realpathSync(freshFolder());
  const calls = new Map();
  let away: Promise<void> | undefined;

  const server = {
    workspace: 'default',
    async ask({ runId, stepId }, method, args) {
      await away;
      const answer = () => answerWorker(node, calls.get(`${runId} ${stepId}`), method, overTheWire(args));
      // A second request for a session gets none, and the tests need to see one that is loaded.
      if (method !== 'takeSession') await answer();
      return overTheWire(await answer());
    },
    async endOfRun(runId) {
      const { status, finishedAt } = await ws.getRun(runId);
      return { status, finishedAt: finishedAt ? Date.parse(finishedAt) : null };
    },
  };
  const open = async (link = server) => {
    const opened = await openWorkerBodies({
      ...{ home, logger: pino({ enabled: false }), limits: defaultLimits, secret: () => undefined },
      ...{ agents: agents.map((agent) => agentSchema.parse(agent)), teams, mcpServers: {}, server: link },
    });
    onTestFinished(() => opened.close());
    return opened;
  };

  const onWorker = (bodyKey, execute) => (ctx, outcome) => {
    const { runId, stepId, config } = ctx;
    calls.set(`${runId} ${stepId}`, { workspace: 'default', runId, stepId, bodyKey, continues: config.continues });
    const workDir = () => {
      const folder = ctx.workDir().replace(realpathSync(store.home), home);
      if (bodyKey !== 'pipeline.checkout') mkdirSync(folder, { recursive: true });
      return folder;
    };
    return execute({ ...ctx, home, workDir }, outcome);
  };
  const bodies = Object.fromEntries(
    [...(await open()).bodies].map(([key, body]) => [
      key,
      { ...body, run: onWorker(key, body.run), resume: body.resume && onWorker(key, body.resume) },
    ]),
  );
  const { databaseUrl, ...settings } = readOptions({ ...store, bodies, plugins });
  const database = await openDatabase({ ...store, idleTransactionMs: 10_000, plugins: settings.plugins.all });
  const node = createNode(database, settings);
  await node.open();
  onTestFinished(() => node.close());
  const ws = createWorkspace(node, 'default', bindPluginOperations(settings.plugins));

  return {
    ...{ node, ws, home, server, open },
    run: async (template, options) => ws.wait(await start(ws, template, options)),
    /** Holds every request back, until the function that it returns is called. */
    serverLeaves() {
      const back = latch();
      away = back.promise;
      return back.open;
    },
  };
}
