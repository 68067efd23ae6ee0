import { z } from '@hono/zod-openapi';
import { json, type Route } from '../route.ts';

const health: Route = (app, engine) => {
  app.openAPIRegistry.registerPath({
    operationId: 'getHealth',
    method: 'get',
    path: '/healthz',
    summary: 'Check that the engine and its database answer',
    security: [],
    responses: { 200: json('They do', z.object({ status: z.literal('ok') })), 503: { description: 'They do not' } },
  });
  app.get('/healthz', async (c) => {
    await engine.listRuns({ status: 'queued', limit: 1 });
    return c.json({ status: 'ok' });
  });
};

const openApi: Route = (app) => {
  let document: object | undefined;
  app.get('/openapi.json', (c) => {
    document ??= app.getOpenAPI31Document({ openapi: '3.1.0', info: { title: 'Runchart', version: '1' } });
    // Under a prefix, the paths are relative to where the app is mounted.
    return Response.json({ ...document, servers: [{ url: c.req.path.replace(/\/openapi\.json$/, '') || '/' }] });
  });
};

/** The routes that need no token. */
export const serviceRoutes: Route[] = [health, openApi];
