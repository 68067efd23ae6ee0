import { setTimeout as sleep } from 'node:timers/promises';
import { z } from '@hono/zod-openapi';
import { RunchartError } from '../../../machines/errors.ts';
import { internalsOf } from '../../operations/methods.ts';
import { json } from '../../operations/responses.ts';
import type { Route } from '../route.ts';

const healthTimeoutMs = 3000;

const health: Route = (app, engine) => {
  app.openAPIRegistry.registerPath({
    operationId: 'getHealth',
    method: 'get',
    path: '/healthz',
    summary: 'Check that the engine can move runs',
    security: [],
    responses: { 200: json('It can', z.object({ status: z.literal('ok') })), 503: { description: 'It cannot' } },
  });
  // This route needs no token, so concurrent requests share one query, and errors leave out the database's address.
  let probe: Promise<unknown> | undefined;
  const ask = async (): Promise<void> => {
    const refuse = (error?: unknown): never => {
      if (error instanceof RunchartError && error.code === 'engine-closed') throw error;
      throw new RunchartError('database-unavailable', 'The database does not answer');
    };
    const answered = engine.listRuns({ status: 'queued', limit: 1 }).catch(refuse);
    await Promise.race([answered, sleep(healthTimeoutMs, undefined, { ref: false }).then(refuse)]);
  };
  app.get('/healthz', async (c) => {
    probe ??= ask().finally(() => {
      probe = undefined;
    });
    await probe;
    const problem = internalsOf(engine)?.healthProblem();
    if (problem) throw new RunchartError('database-unavailable', problem);
    return c.json({ status: 'ok' });
  });
};

const openApi: Route = (app, engine) => {
  let document: object | undefined;
  app.get('/openapi.json', (c) => {
    document ??= app.getOpenAPI31Document({ openapi: '3.1.0', info: { title: 'Runchart', version: '1' } });
    // Under a prefix, the paths are relative to where the app is mounted.
    const url = internalsOf(engine)?.publicUrl ?? (c.req.path.replace(/\/openapi\.json$/, '') || '/');
    return Response.json({ ...document, servers: [{ url }] });
  });
};

export const serviceRoutes: Route[] = [health, openApi];
