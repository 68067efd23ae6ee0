import { OpenAPIHono } from '@hono/zod-openapi';
import type { Env, Hono } from 'hono';
import type { Engine } from '../engine.ts';
import { agentTaskServices } from '../library/agent-setup.ts';
import { engineOperations } from '../operations/index.ts';
import { internalsOf } from '../operations/methods.ts';
import { adminName } from '../scopes.ts';
import { type Authenticate, adminToken, authorize, taskTokens, withStoredTokens } from './access.ts';
import { operationRoutes } from './operation-routes.ts';
import { problem, problemOf, problemResponse } from './problem.ts';
import { consoleRoute } from './routes/console.ts';
import { mcpRoute } from './routes/mcp.ts';
import { serviceRoutes } from './routes/service.ts';
import { webhookRoutes } from './routes/webhooks.ts';

/** These routes are not operations: they need no token, or they speak another protocol. */
const otherRoutes = [...webhookRoutes, mcpRoute, ...serviceRoutes, consoleRoute];

export interface AppOptions {
  /** The admin token. Whoever has it can save templates, and so run commands on the host. */
  token: string;
}

/**
 * The HTTP API and the console as a Hono app, to serve or to mount in another.
 *
 * @example
 * service.route('/pipelines', createApp(engine, { token }));
 */
export function createApp(engine: Engine, options: AppOptions): Hono<Env> {
  return createAppFor(engine, withStoredTokens(engine, adminToken(options?.token, adminName)));
}

/** @internal */
export function createAppFor(engine: Engine, knownCaller: Authenticate): Hono<Env> {
  const taskCaller = taskTokens(agentTaskServices.get(engine));
  const authenticate: Authenticate = async (token) => (await knownCaller(token)) ?? taskCaller(token);
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  const operations = internalsOf(engine)?.operations ?? engineOperations;
  for (const addTo of [...operations.flatMap(operationRoutes), ...otherRoutes]) addTo(app, engine, authenticate);

  const noRoute = (method: string, path: string): Response =>
    problemResponse(problem('not-found', `There is no route ${method} ${path}. GET /openapi.json lists the routes.`));
  // Hono never calls the `notFound` of a mounted app, so unknown paths below `/v1` get a route of their own.
  app.all('/v1/*', async (c) => {
    await authorize(c, authenticate);
    return noRoute(c.req.method, c.req.path);
  });
  app.notFound((c) => noRoute(c.req.method, c.req.path));
  app.onError((error, c) => {
    const refusal = problemOf(error);
    if (refusal.code === 'internal') {
      const path = c.req.path.replace(/\/webhooks\/.*/, '/webhooks/<token>');
      engine.logger.error({ err: error, method: c.req.method, path }, 'A request failed');
    }
    return problemResponse(refusal);
  });
  return app;
}
