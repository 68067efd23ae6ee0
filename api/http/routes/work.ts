// The routes that `runchart worker` calls. They are the protocol between two parts of one version of Runchart, so they
// are neither in the OpenAPI document nor promised to stay.

import { Readable } from 'node:stream';
import type { Context } from 'hono';
import { z } from 'zod';
import { findRunEnd } from '../../../db/runs.ts';
import { RunchartError } from '../../../machines/errors.ts';
import type { CallArtifacts } from '../../../runtime/call/artifacts/call-artifacts.ts';
import { publishEvent } from '../../../runtime/events/publish.ts';
import { isRunId } from '../../../runtime/names.ts';
import type { Node } from '../../../runtime/node/node.ts';
import { engineClosed } from '../../../runtime/refusals.ts';
import {
  claimSchema,
  helloSchema,
  isCompatible,
  reportSchema,
  type Ticket,
  ticketSchema,
  version,
  type Welcome,
} from '../../../runtime/remote/protocol.ts';
import { requireTemporal } from '../../../runtime/remote/require-temporal.ts';
import {
  claimCall,
  type HeldCall,
  isUsersOwn,
  reportOnCall,
  requireHeldCall,
  type WorkerAccess,
} from '../../../runtime/remote/worker-calls.ts';
import { RequestBody } from '../../../runtime/request-body.ts';
import { internalsOf } from '../../operations/methods.ts';
import { webStreamOf } from '../../operations/responses.ts';
import { authorize, workspaceFor } from '../access.ts';
import { readBytes, readJson, readWorkspace, validate } from '../request.ts';
import type { Route } from '../route.ts';

const withTicket = z.object({ ticket: ticketSchema });

export const workRoutes: Route = (app, engine, authenticate) => {
  const node = internalsOf(engine)?.node;
  if (!node) return;
  const { limits } = node.settings;
  // A result holds what its step wrote and what it gives to its children, which together may pass the limits of one value.
  const reportLimits = { ...limits, requestBytes: limits.requestBytes + limits.stateBytes, values: 3 * limits.values };

  const accessOf = async (c: Context): Promise<WorkerAccess> => {
    const caller = await authorize(c, authenticate, 'work');
    if (node.lifecycle.closing) throw engineClosed();
    const queues = caller.scopes.includes('admin') ? undefined : (caller.queues ?? []);
    return { workspace: workspaceFor(caller, readWorkspace(c)), queues };
  };
  const post = <Body>(
    name: string,
    schema: z.ZodType<Body>,
    handle: (body: Body, access: WorkerAccess) => Promise<unknown>,
  ): void =>
    void app.post(`/v1/work/${name}`, async (c) => {
      const access = await accessOf(c);
      return RequestBody.use(c.req.raw, async (body) => {
        const result = await handle(validate(schema, await readJson(body, reportLimits), 'body'), access);
        return result instanceof Response ? result : Response.json({ result });
      });
    });
  /** Adds a route that only the worker which holds a call may use. */
  const onCall = <Shape extends z.ZodRawShape>(
    name: string,
    fields: Shape,
    handle: (body: z.infer<z.ZodObject<Shape>>, call: HeldCall) => Promise<unknown>,
  ): void =>
    post(name, z.intersection(withTicket, z.object(fields)), async (body, access) =>
      handle(body, await requireHeldCall(node, access, body.ticket)),
    );

  post('hello', helloSchema, (hello, access) => welcome(node, access, hello));
  post('claim', claimSchema, (claim, access) => {
    requireVersion(claim.version);
    return claimCall(node, access, claim);
  });
  post('report', reportSchema, (report, access) => reportOnCall(node, access, report));
  post('run-end', z.object({ runId: z.string() }), async ({ runId: id }, { workspace }) => {
    const end = isRunId(id) ? await findRunEnd(node.database.orm, { workspace, id }) : undefined;
    return end && { status: end.status, finishedAt: end.finishedAt?.getTime() ?? null };
  });
  onCall('check', {}, async () => {});
  onCall(
    'publish',
    { event: z.object({ type: z.string(), data: z.unknown().optional() }), id: z.uuid().optional() },
    async ({ event, id }, call) => {
      const { workspace, lineage } = call.run.identity;
      if (!isUsersOwn(node, call)) throw new RunchartError('forbidden', 'The body of this step publishes no events');
      // A request that is repeated after a lost reply has the same id, and must not start its runs again.
      await publishEvent(node, workspace, event, lineage.depth + 1, undefined, id);
    },
  );
  onCall('ask', { method: z.string(), args: z.unknown() }, async ({ method, args }, { run, instance }) => {
    const { answerWorker } = await import('../../worker/answer-worker.ts');
    const { workspace, id: runId, template } = run.identity;
    const { id: stepId, bodyKey = '', config } = template.sourceOf(instance.step);
    return answerWorker(node, { workspace, runId, stepId, bodyKey, continues: config.continues }, method, args);
  });

  const artifactsOf = ({ run: { identity }, instance: { frame, step, record } }: HeldCall): CallArtifacts =>
    node.artifacts.ofCall({
      workspace: identity.workspace,
      runId: identity.id,
      step: step.id,
      frame,
      attempt: record.attempts ?? 1,
    });
  const uploadId = z.string();
  const upload = z.looseObject({ id: z.string(), stepId: z.string(), indices: z.array(z.int()) });
  const file = z.object({ path: z.string(), bytes: z.number(), sha256: z.string(), mode: z.number() });
  onCall('begin-upload', { files: z.array(file) }, ({ files }, call) => artifactsOf(call).begin(files));
  onCall('finish-upload', { uploadId }, (body, call) => artifactsOf(call).finish(body.uploadId));
  onCall('list-artifacts', { uploads: z.array(upload), path: z.string().optional() }, ({ uploads, path }, call) =>
    artifactsOf(call).list(uploads, path),
  );
  onCall(
    'read-artifact',
    { id: z.string() },
    async ({ id }, call) => new Response(webStreamOf(await artifactsOf(call).open(id))),
  );
  // The body is the file, so the ticket travels in a header.
  app.put('/v1/work/uploads/:uploadId/:index{[0-9]+}', async (c) => {
    const access = await accessOf(c);
    const fields = Object.fromEntries(new URLSearchParams(c.req.header('X-Ticket')));
    const ticket: Ticket = validate(
      ticketSchema,
      { ...fields, step: Number(fields.step), call: Number(fields.call) },
      'query',
    );
    const artifacts = artifactsOf(await requireHeldCall(node, access, ticket));
    await artifacts.write(
      c.req.param('uploadId'),
      Number(c.req.param('index')),
      Readable.from(readBytes(c), { objectMode: false }),
    );
    return Response.json({});
  });
};

async function welcome(
  node: Node,
  { workspace, queues }: WorkerAccess,
  hello: z.infer<typeof helloSchema>,
): Promise<Welcome> {
  requireVersion(hello.version);
  const other = hello.queues.find((queue) => queues && !queues.includes(queue));
  if (other !== undefined) {
    throw new RunchartError(
      'forbidden',
      `The token does not reach the queue "${other}". Its queues are: ${queues?.join(', ')}`,
    );
  }
  return { workspace, limits: node.settings.limits, temporal: await requireTemporal(node).address() };
}

function requireVersion(theirs: string): void {
  if (isCompatible(theirs)) return;
  throw new RunchartError(
    'forbidden',
    `This worker is Runchart ${theirs}, and the server is ${version}. Install that version on the worker`,
  );
}
