import { setTimeout as sleep } from 'node:timers/promises';
import { z } from '@hono/zod-openapi';
import { runStatuses, waitKinds } from '../../../machines/run.ts';
import { requireScope } from '../access.ts';
import { eventStream, wantsStream } from '../event-stream.ts';
import { defineRoute, json, jsonOrStream, type Route } from '../route.ts';
import { anyObject, pageOf, pageQuery, runSchema, runSummarySchema } from '../schemas.ts';

/** A streamed run is sent whole, so the changes of a busy one are gathered for this long. */
const gatherMs = 50;

function action(name: 'cancel' | 'retry' | 'resume', summary: string): Route {
  return defineRoute({
    operationId: `${name}Run`,
    method: 'post',
    path: `/v1/runs/{id}/${name}`,
    summary,
    scope: 'run',
    responses: { 200: json('The run', runSchema) },
    handle: async ({ workspace, params }) => Response.json(await workspace[name](params.id)),
  });
}

export const runRoutes: Route[] = [
  defineRoute({
    operationId: 'startRun',
    method: 'post',
    path: '/v1/runs',
    summary: 'Start a run',
    scope: 'run',
    headers: { 'Idempotency-Key': z.string().optional() },
    body: z.strictObject({
      templateId: z.string().min(1),
      input: anyObject.nullish(),
      dedupKey: z.string().nullish(),
      dryRun: z.boolean().nullish(),
    }),
    responses: { 200: json('The run that already has this key', runSchema), 201: json('The new run', runSchema) },
    async handle({ c, workspace, body }) {
      const { duplicate, ...run } = await workspace.start(body.templateId, {
        input: body.input ?? undefined,
        dedupKey: body.dedupKey ?? undefined,
        dryRun: body.dryRun ?? undefined,
        idempotencyKey: c.req.header('Idempotency-Key') || undefined,
      });
      return Response.json(run, { status: duplicate ? 200 : 201, headers: { Location: `runs/${run.id}` } });
    },
  }),

  defineRoute({
    operationId: 'listRuns',
    method: 'get',
    path: '/v1/runs',
    summary: 'List runs, newest first',
    scope: 'read',
    query: pageQuery.extend({
      templateId: z.string().optional(),
      status: z.enum(runStatuses).optional(),
      waitingFor: z.enum(waitKinds).optional(),
      parentPipelineRunId: z.string().optional(),
    }),
    responses: { 200: json('A page of runs', pageOf(runSummarySchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listRuns(query)),
  }),

  defineRoute({
    operationId: 'getRun',
    method: 'get',
    path: '/v1/runs/{id}',
    summary: 'Get a run, or follow it',
    scope: 'read',
    query: z.strictObject({
      at: z.coerce
        .number()
        .pipe(z.int32().min(1))
        .optional()
        .describe('Gives it as it was after this `seq` of its history'),
    }),
    responses: { 200: jsonOrStream('The run. A stream sends it again after each change, until it ends', runSchema) },
    async handle({ c, engine, workspace, params, query }) {
      const run = await workspace.getRun(params.id, query);
      if (query.at || !wantsStream(c)) return Response.json(run);
      return eventStream(c, engine.logger, async function* (signal) {
        for await (const data of workspace.watch(params.id, { signal })) {
          yield { data };
          await sleep(gatherMs);
        }
      });
    },
  }),

  defineRoute({
    operationId: 'deleteRun',
    method: 'delete',
    path: '/v1/runs/{id}',
    summary: 'Delete an ended run, with its logs and its folder',
    scope: 'admin',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteRun(params.id);
      return c.body(null, 204);
    },
  }),

  defineRoute({
    operationId: 'forkRun',
    method: 'post',
    path: '/v1/runs/{id}/fork',
    summary: "Start a run that keeps some of this one's work. Changing its state needs the scope admin",
    scope: 'run',
    body: z
      .strictObject({ fromStep: z.string().nullish(), state: anyObject.nullish(), latest: z.boolean().nullish() })
      .nullish(),
    responses: { 201: json('The new run', runSchema) },
    async handle({ workspace, caller, params, body }) {
      // Later steps trust the state: it holds the answers of gates, and paths that scripts work in.
      if (Object.keys(body?.state ?? {}).length > 0) requireScope(caller, 'admin');
      const run = await workspace.fork(params.id, {
        fromStep: body?.fromStep ?? undefined,
        state: body?.state ?? undefined,
        latest: body?.latest ?? undefined,
      });
      return Response.json(run, { status: 201, headers: { Location: `../${run.id}` } });
    },
  }),

  action('cancel', 'Cancel a run and its children'),
  action('retry', 'Run the rest of a failed or cancelled run'),
  action('resume', 'Take up a run, on an engine that moves only its own'),
];
