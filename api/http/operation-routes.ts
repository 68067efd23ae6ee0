import { serveStatic } from '@hono/node-server/serve-static';
import { z } from 'zod';
import { RunchartError } from '../../machines/errors.ts';
import type { Operation } from '../../runtime/contract/operation.ts';
import type { Callable, OperationRequest, OperationRoute } from '../../runtime/contract/operation-route.ts';
import { argumentsOf } from '../operations/arguments.ts';
import { internalsOf, type Method } from '../operations/methods.ts';
import { requestLayout } from '../operations/request-layout.ts';
import { json } from '../operations/responses.ts';
import { requireScope } from './access.ts';
import { eventStream, wantsStream } from './event-stream.ts';
import { RequestError } from './problem.ts';
import { queryParameter } from './query-schema.ts';
import { readBytes } from './request.ts';
import { type Call, defineRoute, type Route } from './route.ts';

type Fields = Record<string, unknown>;

/** Derives an operation's routes, each with its access check, its validation and its OpenAPI entry. */
export function operationRoutes(operation: Operation): Route[] {
  return operation.routes.map((route) => {
    const { output } = operation;
    const status = route.status ?? (output ? 200 : 204);
    return defineRoute({
      operationId: route.operationId ?? operation.name,
      method: route.method,
      path: route.path,
      summary: route.summary ?? operation.summary,
      scope: operation.scope,
      allowsTaskToken: route.allowsTaskToken,
      query: route.query ?? querySchema(operation, route),
      headers: route.idempotencyField ? { ...route.headers, 'Idempotency-Key': z.string().optional() } : route.headers,
      body: bodySchema(operation, route),
      rawBody: route.rawBody,
      responses: route.responses ?? { [status]: output ? json('The result', output) : { description: 'Done' } },
      async handle(call) {
        const request = operationRequest(operation, route, call);
        if (route.serve) return route.serve(request);
        const result = await request.run(request.input);
        return status === 204 ? new Response(null, { status }) : Response.json(result ?? null, { status });
      },
    });
  });
}

function querySchema(operation: Operation, route: OperationRoute): z.ZodObject {
  const { query } = requestLayout(operation, route);
  return z.strictObject(Object.fromEntries(query.map((name) => [name, queryParameter(operation.input.shape[name])])));
}

function bodySchema(operation: Operation, route: OperationRoute): z.ZodType | undefined {
  if (route.rawBody || route.body === null) return undefined;
  const { shape } = operation.input;
  const fields = requestLayout(operation, route).body.map((name) => [name, shape[name]]);
  const ofFields = fields.length > 0 ? z.strictObject(Object.fromEntries(fields)) : undefined;
  const schema: z.ZodType | undefined = route.body ?? (route.bodyField ? shape[route.bodyField] : ofFields);
  return route.optionalBody ? schema?.nullish() : schema;
}

function operationRequest(
  operation: Operation,
  route: OperationRoute,
  { c, engine, workspace, caller, params, query, sentBody, text }: Call<string, Fields, unknown>,
): OperationRequest<Fields, unknown> {
  const methods = internalsOf(workspace)?.methodsFor(caller) ?? workspace;
  const call = <Input, Result>(target: Callable<Input, Result>, input: Input): Result =>
    (Reflect.get(methods, target.name) as Method)(...argumentsOf(target, input as Fields)) as Result;

  // The method parses the body as it was sent, so that the transforms in its schema are applied only once.
  const fromBody = route.bodyField ? { [route.bodyField]: sentBody } : (sentBody as Fields | undefined);
  const fromPath = Object.entries<string>(params).filter(([name]) => Object.hasOwn(operation.input.shape, name));
  const input: Fields = { ...fromBody, ...Object.fromEntries(fromPath), ...query };
  if (route.callerField) input[route.callerField] = caller.name;
  if (route.idempotencyField) input[route.idempotencyField] = c.req.header('Idempotency-Key') || undefined;

  return {
    raw: c.req.raw,
    publicUrl: internalsOf(engine)?.publicUrl,
    caller,
    params,
    body: sentBody,
    input,
    run: (given) => call(operation, given),
    call,
    requireScope: (scope) => requireScope(caller, scope),
    text,
    bytes: (consume) =>
      consume(readBytes(c)).catch((error) => {
        const tooLarge = error instanceof RunchartError && error.code === 'limit';
        throw tooLarge ? new RequestError('limit', error.message, 413) : error;
      }),
    async sendFile(path, contentType) {
      const response = await serveStatic({ path })(c, async () => {});
      response?.headers.set('Content-Type', contentType);
      return response ?? undefined;
    },
    acceptsEvents: wantsStream(c),
    sendEvents: (source) => eventStream(c, engine.logger, source),
  };
}
