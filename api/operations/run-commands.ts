// The operations that start, change or delete a whole run.

import { z } from 'zod';
import { deleteEndedRun } from '../../db/runs.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { PipelineRun } from '../../machines/run.ts';
import { removeFolder } from '../../runtime/contract/remove-folder.ts';
import { anyObject, lookupId } from '../../runtime/contract/schemas.ts';
import { viewRun } from '../../runtime/core/run.ts';
import { runFolder } from '../../runtime/folders.ts';
import { forkRun } from '../../runtime/fork.ts';
import { previewFork } from '../../runtime/fork-preview.ts';
import { retryRun } from '../../runtime/retry.ts';
import { requireRun } from '../../runtime/run.ts';
import { startRun } from '../../runtime/start.ts';
import { actorField } from './actor.ts';
import { byId, engineOperation, idempotencyKeyField } from './define.ts';
import { json } from './responses.ts';
import { runSchema } from './run-schemas.ts';

const start = engineOperation({
  name: 'start',
  summary: 'Start a run',
  scope: 'run',
  input: z.strictObject({
    templateId: lookupId,
    input: z.unknown().optional(),
    dedupKey: z.string().min(1).nullish(),
    idempotencyKey: idempotencyKeyField,
    dryRun: z.boolean().nullish(),
    local: z.boolean().nullish(),
    actor: actorField,
  }),
  positional: ['templateId'],
  output: runSchema,
  async handler({ templateId, ...options }, { service: node, workspace }) {
    const { run, duplicate } = await startRun(node, workspace, templateId, options);
    return Object.assign(viewRun(run), { duplicate });
  },
  http: {
    method: 'post',
    path: '/v1/runs',
    operationId: 'startRun',
    callerField: 'actor',
    idempotencyField: 'idempotencyKey',
    body: z.strictObject({
      templateId: z.string().min(1),
      input: anyObject.nullish(),
      dedupKey: z.string().nullish(),
      dryRun: z.boolean().nullish(),
      local: z
        .boolean()
        .nullish()
        .describe('Executes every step on the server, whatever runsOn says. It needs the scope admin'),
    }),
    responses: { 200: json('The run that already has this key', runSchema), 201: json('The new run', runSchema) },
    async serve({ input, run, requireScope }) {
      // A template's author may have put a step on a worker to keep it away from the server.
      if (input.local) requireScope('admin');
      const { duplicate, ...started } = await run({ ...input, input: input.input ?? undefined });
      return Response.json(started, { status: duplicate ? 200 : 201, headers: { Location: `runs/${started.id}` } });
    },
    async remote({ idempotencyKey, actor, ...fields }, send) {
      const { status, body } = await send({ body: JSON.stringify(fields) });
      return Object.assign(body as PipelineRun, { duplicate: status === 200 });
    },
  },
});

const fork = engineOperation({
  name: 'fork',
  summary: "Start a run that keeps some of this one's work. Changing its state needs the scope admin",
  scope: 'run',
  input: byId.extend({
    fromStep: z.string().nullish(),
    state: anyObject.nullish(),
    latest: z.boolean().nullish(),
    idempotencyKey: idempotencyKeyField,
    actor: actorField,
  }),
  positional: ['id'],
  output: runSchema,
  async handler({ id, fromStep, state, latest, ...rest }, { service: node, workspace }) {
    const options = {
      fromStep: fromStep ?? undefined,
      state: state ?? undefined,
      latest: latest ?? undefined,
      ...rest,
    };
    return viewRun(await forkRun(node, { workspace, id }, options));
  },
  http: {
    method: 'post',
    path: '/v1/runs/{id}/fork',
    operationId: 'forkRun',
    callerField: 'actor',
    idempotencyField: 'idempotencyKey',
    status: 201,
    optionalBody: true,
    async serve({ input, run, requireScope }) {
      // Later steps trust the state: it holds the answers of gates, and paths that scripts work in.
      if (Object.keys(input.state ?? {}).length > 0) requireScope('admin');
      const forked = await run(input);
      return Response.json(forked, { status: 201, headers: { Location: `../${forked.id}` } });
    },
  },
});

const forkPreview = engineOperation({
  name: 'previewFork',
  summary: 'Say which steps and files a fork would keep, without making it',
  scope: 'read',
  methodOn: 'none',
  input: byId.extend({ fromStep: z.string().optional(), latest: z.boolean().optional() }),
  positional: ['id'],
  output: z
    .object({
      templateVersion: z.int(),
      steps: z.array(z.object({ id: z.string(), plan: z.enum(['kept', 'skipped', 'resumed', 'run']) })),
      copiesFolder: z.boolean().describe("Whether it gets a copy of the run's folder, as that is now"),
      copiedCheckouts: z.array(z.string()).describe('The checkout steps whose worktrees it gets a copy of'),
    })
    .meta({ id: 'ForkPreview' }),
  handler: ({ id, ...request }, { service: node, workspace }) => previewFork(node, { workspace, id }, request),
  http: { method: 'get', path: '/v1/runs/{id}/fork' },
});

const cancel = engineOperation({
  name: 'cancel',
  summary: 'Cancel a run and its children',
  scope: 'run',
  input: byId.extend({
    keepHandlers: z.boolean().optional().describe('If the run has been cancelled already, its handlers go on'),
  }),
  positional: ['id'],
  output: runSchema,
  handler: async ({ id, keepHandlers }, { service: { actors }, workspace }) =>
    viewRun(await actors.ask({ workspace, id }, { type: 'cancel', keepHandlers })),
  http: { method: 'post', path: '/v1/runs/{id}/cancel', operationId: 'cancelRun', optionalBody: true },
});

const retry = engineOperation({
  name: 'retry',
  summary: 'Run the rest of a failed or cancelled run',
  scope: 'run',
  input: byId.extend({ actor: actorField, idempotencyKey: idempotencyKeyField }),
  positional: ['id'],
  output: runSchema,
  handler: async ({ id, actor, idempotencyKey }, { service: node, workspace }) =>
    viewRun(await retryRun(node, { workspace, id }, actor, idempotencyKey)),
  http: {
    method: 'post',
    path: '/v1/runs/{id}/retry',
    operationId: 'retryRun',
    callerField: 'actor',
    idempotencyField: 'idempotencyKey',
  },
});

const resume = engineOperation({
  name: 'resume',
  summary: 'Continue a run on an engine that executes only its own runs',
  scope: 'run',
  input: byId,
  positional: ['id'],
  output: runSchema,
  async handler({ id }, { service: { actors, sweeper }, workspace }) {
    const run = viewRun(await actors.ask({ workspace, id }, { type: 'catchUp' }));
    // The run's children may have work to do too, and a sweep finds them.
    sweeper.sweep();
    return run;
  },
  http: { method: 'post', path: '/v1/runs/{id}/resume', operationId: 'resumeRun' },
});

const deleteRun = engineOperation({
  name: 'deleteRun',
  summary: 'Delete an ended run, with its logs, its artifacts and its folder',
  scope: 'admin',
  input: byId,
  positional: ['id'],
  async handler({ id }, { service: node, workspace }) {
    const { status } = await requireRun(node, { workspace, id });
    if (!(await node.database.transaction((orm) => deleteEndedRun(orm, { workspace, id }), { isLong: true }))) {
      throw new RunchartError('conflict', `Only a run that has ended can be deleted, and this one is ${status}`);
    }
    node.watchers.changed(id);
    node.peers.announceChange(id);
    await removeFolder(runFolder(node.settings.home, id));
    await node.artifacts.deleteUnused();
  },
  http: { method: 'delete', path: '/v1/runs/{id}' },
});

export const runCommandOperations = [start, fork, forkPreview, cancel, retry, resume, deleteRun];
