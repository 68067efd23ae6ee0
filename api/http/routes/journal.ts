import { z } from '@hono/zod-openapi';
import { hasEnded } from '../../../machines/run.ts';
import type { Page, PageQuery } from '../../engine.ts';
import { eventStream, wantsStream } from '../event-stream.ts';
import { type Call, defineRoute, jsonOrStream, type Route } from '../route.ts';
import { pageOf, pageQuery } from '../schemas.ts';
import { tail } from '../tail.ts';

const entry = { seq: z.int(), at: z.iso.datetime() };
const historyEntrySchema = z.looseObject({ ...entry, type: z.string() }).openapi('HistoryEntry');
const logEntrySchema = z
  .object({
    ...entry,
    stepId: z.string(),
    attempt: z.int(),
    stream: z.enum(['log', 'stdout', 'stderr']),
    text: z.string(),
  })
  .openapi('LogEntry');

const headers = { 'Last-Event-ID': z.string().optional().describe('A stream goes on after this `seq`') };
const caughtUp = { description: 'The run has ended, and nothing follows `Last-Event-ID`' };

async function pageOrStream(
  { c, engine, workspace, params, query }: Call<'{id}', PageQuery, unknown>,
  read: (query: PageQuery) => Promise<Page<{ seq: number }>>,
): Promise<Response> {
  if (!wantsStream(c)) return Response.json(await read(query));

  const lastEventId = c.req.header('Last-Event-ID');
  const start = lastEventId || query.cursor;
  // Reading before the stream opens lets an unknown run or a bad cursor be refused with a status.
  const { status } = await workspace.getRun(params.id);
  const { items } = await read({ cursor: start, limit: 1 });
  // An EventSource connects again whenever a stream closes, until it is told 204.
  if (lastEventId && hasEnded(status) && items.length === 0) return c.body(null, 204);

  return eventStream(c, engine.logger, async function* (signal) {
    const entries = tail(workspace.watch(params.id, { signal }), (cursor) => read({ cursor }), start);
    for await (const data of entries) yield { id: data.seq, data };
  });
}

export const journalRoutes: Route[] = [
  defineRoute({
    operationId: 'getHistory',
    method: 'get',
    path: '/v1/runs/{id}/events',
    summary: "Read or follow a run's history",
    scope: 'read',
    query: pageQuery,
    headers,
    responses: { 200: jsonOrStream('Entries, oldest first', pageOf(historyEntrySchema)), 204: caughtUp },
    handle: (call) => pageOrStream(call, (page) => call.workspace.history(call.params.id, page)),
  }),

  defineRoute({
    operationId: 'replayRun',
    method: 'get',
    path: '/v1/runs/{id}/transitions',
    summary: "Follow the transitions of a run's machine, from its first",
    scope: 'read',
    responses: {
      200: {
        description: 'Each event with its snapshot, and `null` once the run has ended',
        content: { 'text/event-stream': { schema: z.string() } },
      },
    },
    async handle({ c, engine, workspace, params }) {
      await workspace.getRun(params.id);
      return eventStream(c, engine.logger, async function* (signal) {
        for await (const data of workspace.replay(params.id, { signal })) yield { data };
        yield { data: null };
      });
    },
  }),

  defineRoute({
    operationId: 'getLogs',
    method: 'get',
    path: '/v1/runs/{id}/logs',
    summary: "Read or follow what a run's steps logged",
    scope: 'read',
    query: pageQuery.extend({ stepId: z.string().optional() }),
    headers,
    responses: { 200: jsonOrStream('Pieces of text, oldest first', pageOf(logEntrySchema)), 204: caughtUp },
    handle: (call) =>
      pageOrStream(call, (page) => call.workspace.logs(call.params.id, { ...page, stepId: call.query.stepId })),
  }),
];
