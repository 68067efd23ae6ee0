// The operations that read a run's history and its log.

import { z } from 'zod';
import { readJournalBatch, readLogs } from '../../db/history.ts';
import type { LogEntry } from '../../machines/log-entry.ts';
import { hasEnded } from '../../machines/run.ts';
import type { OperationRequest } from '../../runtime/contract/operation-route.ts';
import {
  badCursor,
  lookupId,
  type Page,
  type PageQuery,
  pageOfBatch,
  pageQuery,
  pageSchema,
} from '../../runtime/contract/schemas.ts';
import type { HistoryEntry } from '../engine.ts';
import { engineOperation } from './define.ts';
import { jsonOrEvents } from './responses.ts';
import { requireRunTemplate } from './run-template.ts';
import { getRun, watch } from './runs.ts';
import { selectionFields, selectSteps } from './step-selection.ts';
import { tail } from './tail.ts';

const seqCursor = z
  .string()
  .regex(/^\d{1,9}$/, badCursor)
  .transform(Number);
const entriesInput = pageQuery(seqCursor).extend({
  id: lookupId,
  stepId: z.string().optional().describe('Selects the log of one step. The history is given whole'),
});

const entry = { seq: z.int(), at: z.iso.datetime() };
const historyPage = pageSchema(z.looseObject({ ...entry, type: z.string() }).meta({ id: 'HistoryEntry' }));
const logPage = pageSchema(
  z
    .object({
      ...entry,
      stepId: z.string(),
      address: z.string().optional().describe('Inside a loop, the step in its item or round, such as `test[2]`'),
      attempt: z.int(),
      call: z.int().optional().describe('The `seq` of the history entry that led to this execution of the step'),
      stream: z.enum(['log', 'stdout', 'stderr']),
      text: z.string(),
    })
    .meta({ id: 'LogEntry' }),
);

const headers = { 'Last-Event-ID': z.string().optional().describe('A stream goes on after this `seq`') };
const caughtUp = { description: 'The run has ended, and nothing follows `Last-Event-ID`' };

const history = engineOperation({
  name: 'history',
  summary: "Read or follow a run's history",
  scope: 'read',
  input: entriesInput,
  positional: ['id'],
  output: historyPage,
  async handler({ id, limit, cursor = 0 }, { service: node, workspace }) {
    await requireRunTemplate(node, workspace, id);
    const batch = await readJournalBatch(node.database.orm, { workspace, id }, cursor, limit);
    return pageOfBatch(
      batch,
      (entry) => ({ ...entry, at: new Date(entry.at).toISOString() }) as unknown as HistoryEntry,
      ({ seq }) => String(seq),
    );
  },
  http: {
    method: 'get',
    path: '/v1/runs/{id}/events',
    operationId: 'getHistory',
    headers,
    responses: { 200: jsonOrEvents('Entries, oldest first', historyPage), 204: caughtUp },
    serve: pageOrStream,
  },
});

const logs = engineOperation({
  name: 'logs',
  summary: "Read or follow what a run's steps logged",
  scope: 'read',
  input: entriesInput.extend(selectionFields),
  positional: ['id'],
  output: logPage,
  async handler({ limit, cursor = 0, ...input }, { service: node, workspace }) {
    const { scopes, steps, path } = await selectSteps(node, workspace, input);
    const query = { after: cursor, limit, steps, path };
    const batch = await readLogs(node.database.orm, { workspace, id: input.id }, query);
    const view = ({ seq, at, frame, step, attempt, call, stream, text }: (typeof batch.rows)[number]): LogEntry => {
      const stepId = scopes.steps[step]?.id ?? '';
      const entry = { seq, at: at.toISOString(), stepId, attempt, ...(call !== null && { call }), stream, text };
      const address = scopes.addressOf(frame, entry.stepId);
      return address === entry.stepId ? entry : { ...entry, address };
    };
    return pageOfBatch(batch, view, ({ seq }) => String(seq));
  },
  http: {
    method: 'get',
    path: '/v1/runs/{id}/logs',
    operationId: 'getLogs',
    headers,
    responses: { 200: jsonOrEvents('Pieces of text, oldest first', logPage), 204: caughtUp },
    serve: pageOrStream,
  },
});

export const journalOperations = [history, logs];

/** Sends one page, or all the entries as server-sent events until the run ends. */
async function pageOrStream(
  request: OperationRequest<PageQuery & { id: string }, Promise<Page<{ seq: number }>>>,
): Promise<Response> {
  const { input, run, call } = request;
  if (!request.acceptsEvents) return Response.json(await run(input));

  const read = (cursor?: string, limit?: number): Promise<Page<{ seq: number }>> => run({ ...input, cursor, limit });
  const lastEventId = request.raw.headers.get('Last-Event-ID');
  const start = lastEventId || input.cursor;
  // Reading before the stream opens lets an unknown run or a bad cursor be refused with a status.
  const { status } = await call(getRun, { id: input.id });
  const { items } = await read(start, 1);
  // An EventSource connects again whenever a stream closes, until it is told 204.
  if (lastEventId && hasEnded(status) && items.length === 0) return new Response(null, { status: 204 });

  return request.sendEvents(async function* (signal) {
    for await (const data of tail(call(watch, { id: input.id, signal }), read, start)) yield { id: data.seq, data };
  });
}
