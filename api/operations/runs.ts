// The operations that read runs.

import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import * as db from '../../db/run-search.ts';
import { renderedKeyOf } from '../../machines/concurrency-key.ts';
import { noSuch } from '../../machines/errors.ts';
import { hasEnded, type PipelineRunSummary } from '../../machines/run.ts';
import { badCursor, lookupId, pageOfBatch, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import { type Run, viewRun } from '../../runtime/core/run.ts';
import { isRunId } from '../../runtime/names.ts';
import { requireRun, rewindRun } from '../../runtime/run.ts';
import { engineOperation } from './define.ts';
import { jsonOrEvents } from './responses.ts';
import { queryOf, runFilter } from './run-filter.ts';
import { runSchema, runSummarySchema } from './run-schemas.ts';

/** Each event of a stream holds the whole run, so a busy run is sent at most this often. */
const streamIntervalMs = 50;

/** The input of a method that follows a run until its signal aborts. */
export const followInput = z.object({ id: lookupId, signal: z.custom<AbortSignal>().optional() });

export const watch = engineOperation({
  name: 'watch',
  summary: 'Give the run now and after each change to it or its log, until it ends',
  scope: 'read',
  input: followInput,
  positional: ['id'],
  async *handler({ id, signal }, { service: { watchers }, workspace }) {
    for await (const run of watchers.follow({ workspace, id }, signal)) {
      yield viewRun(run);
      if (hasEnded(run.status)) return;
    }
  },
});

const wait = engineOperation({
  name: 'wait',
  summary: 'Wait until the run has ended, or with orSuspended also until every open step waits',
  scope: 'read',
  input: followInput.extend({ orSuspended: z.boolean().nullish() }),
  positional: ['id'],
  async handler({ id, orSuspended, signal }, { service: { watchers }, workspace }) {
    const isWanted = ({ status }: Run): boolean => hasEnded(status) || (!!orSuspended && status === 'suspended');
    for await (const run of watchers.follow({ workspace, id }, signal, isWanted)) return viewRun(run);
    throw noSuch('run', id);
  },
});

export const getRun = engineOperation({
  name: 'getRun',
  summary: 'Get a run, or follow it',
  scope: 'read',
  input: z.strictObject({
    id: lookupId,
    at: z.int32().min(1).optional().describe('Gives it as it was after this `seq` of its history'),
  }),
  positional: ['id'],
  output: runSchema,
  async handler({ id, at }, { service: node, workspace }) {
    const run = node.actors.current({ workspace, id }) ?? (await requireRun(node, { workspace, id }));
    return viewRun(at === undefined ? run : await rewindRun(node, run, at));
  },
  http: {
    method: 'get',
    path: '/v1/runs/{id}',
    responses: { 200: jsonOrEvents('The run. A stream sends it again after each change, until it ends', runSchema) },
    async serve({ input, run, call, acceptsEvents, sendEvents }) {
      const current = await run(input);
      if (input.at || !acceptsEvents) return Response.json(current);
      return sendEvents(async function* (signal) {
        for await (const data of call(watch, { id: input.id, signal })) {
          yield { data };
          await sleep(streamIntervalMs);
        }
      });
    },
  },
});

const listRuns = engineOperation({
  name: 'listRuns',
  summary: 'List runs, newest first',
  scope: 'read',
  input: pageQuery(z.string().refine(isRunId, badCursor)).extend(runFilter.shape),
  output: pageSchema(runSummarySchema),
  async handler({ limit, cursor, ...filter }, { service: { database, settings }, workspace }) {
    const query = { ...queryOf(filter, settings.clock.now()), before: cursor, limit };
    const batch = await db.listRuns(database.orm, workspace, query);
    return pageOfBatch(batch, viewSummary, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/runs' },
});

export const runOperations = [getRun, listRuns, wait, watch];

function viewSummary(row: db.RunRow): PipelineRunSummary {
  return {
    id: row.id,
    templateId: row.templateId,
    templateVersion: row.templateVersion,
    status: row.status,
    error: row.error,
    warnings: row.warnings,
    input: row.input,
    dryRun: row.dryRun,
    costCents: row.costCents,
    tokens: row.tokens,
    parentPipelineRunId: row.parentId,
    startedBy: row.startedBy,
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
    ...(row.keyWait && row.concurrencyKey && { waitsForKey: renderedKeyOf(row.concurrencyKey) }),
  };
}
