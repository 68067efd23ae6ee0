import { OpenAPIHono } from '@hono/zod-openapi';
import type { Env, Hono } from 'hono';
import { RunchartError } from '../../machines/errors.ts';
import { asRefusal } from '../../runtime/refusals.ts';
import type { SignInOptions } from '../console/client/sign-in-options.ts';
import type { Engine } from '../engine.ts';
import { agentTaskServices } from '../library/agent-setup.ts';
import { parseArgument } from '../library/parse-argument.ts';
import { engineOperations } from '../operations/index.ts';
import { internalsOf } from '../operations/methods.ts';
import { adminName } from '../scopes.ts';
import { type Authenticate, adminToken, authorize, firstOf, storedTokens, taskTokens } from './access.ts';
import { operationRoutes } from './operation-routes.ts';
import { problem, problemOf, problemResponse } from './problem.ts';
import type { Route } from './route.ts';
import { consoleRoute } from './routes/console.ts';
import { mcpRoute } from './routes/mcp.ts';
import { serviceRoutes } from './routes/service.ts';
import { webhookRoutes } from './routes/webhooks.ts';
import { workRoutes } from './routes/work.ts';
import { hostCallers } from './sign-in/host.ts';
import type { AuthenticateRequest } from './sign-in/options.ts';
import { authSchema, type OidcOptions } from './sign-in/options.ts';
import { signInRoutes } from './sign-in/routes.ts';
import { Sessions } from './sign-in/sessions.ts';

/** These routes are not operations: they need no token, or they speak another protocol. */
const otherRoutes = [...webhookRoutes, mcpRoute, workRoutes, ...serviceRoutes];

export interface AppOptions {
  /**
   * The admin token. Whoever has it can save templates, and so run commands on the host. It may be left out if there is
   * another way to sign in.
   */
  token?: string;
  /** Adds single sign-on to the console. The engine must have a `publicUrl`. */
  auth?: { oidc: OidcOptions };
  /** Says who sent a request that has none of Runchart's own tokens or sessions. */
  authenticate?: AuthenticateRequest;
}

/** The ways in that need no token of Runchart's. */
interface SignIn {
  authenticate?: Authenticate;
  routes?: Route;
  forConsole?: SignInOptions;
}

/**
 * The HTTP API and the console as a Hono app, to serve or to mount in another.
 *
 * @example
 * service.route('/pipelines', createApp(engine, { token }));
 */
export function createApp(engine: Engine, options: AppOptions): Hono<Env> {
  const { token, auth, authenticate } = options ?? {};
  const admin = token === undefined && (auth || authenticate) ? undefined : adminToken(token ?? '', adminName);
  return createAppFor(engine, firstOf(admin, storedTokens(engine)), signInFor(engine, options));
}

function signInFor(engine: Engine, { auth, authenticate }: AppOptions): SignIn {
  const internals = internalsOf(engine);
  if (authenticate !== undefined && typeof authenticate !== 'function') {
    throw new RunchartError('invalid-input', 'authenticate must be a function');
  }
  const byHost = authenticate && hostCallers(authenticate, internals?.publicUrl);
  if (auth === undefined) return { authenticate: byHost, forConsole: { byHost: Boolean(byHost) } };

  const { oidc: settings } = parseArgument(authSchema, auth, 'auth');
  if (!internals?.publicUrl) {
    throw new RunchartError(
      'invalid-input',
      'Single sign-on needs publicUrl, the address to which the provider sends people back',
    );
  }
  const { publicUrl, database, audit, secret } = internals;
  const parts = { settings, secret, publicUrl, orm: database.orm, audit };
  const sessions = new Sessions(parts);
  return {
    authenticate: firstOf(sessions.authenticate, byHost),
    routes: signInRoutes(parts, sessions),
    forConsole: { singleSignOnUrl: `${publicUrl}/auth/sign-in`, byHost: Boolean(byHost) },
  };
}

/** @internal */
export function createAppFor(engine: Engine, knownToken: Authenticate, signIn: SignIn = {}): Hono<Env> {
  const authenticate = firstOf(knownToken, taskTokens(agentTaskServices.get(engine)), signIn.authenticate);
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  const operations = internalsOf(engine)?.operations ?? engineOperations;
  const routes = [
    ...operations.flatMap(operationRoutes),
    ...otherRoutes,
    signIn.routes,
    consoleRoute(signIn.forConsole ?? {}),
  ];
  for (const addTo of routes) addTo?.(app, engine, authenticate);

  const noRoute = (method: string, path: string): Response =>
    problemResponse(problem('not-found', `There is no route ${method} ${path}. GET /openapi.json lists the routes.`));
  // Hono never calls the `notFound` of a mounted app, so unknown paths below `/v1` get a route of their own.
  app.all('/v1/*', async (c) => {
    await authorize(c, authenticate);
    return noRoute(c.req.method, c.req.path);
  });
  app.notFound((c) => noRoute(c.req.method, c.req.path));
  app.onError((error, c) => {
    const refusal = problemOf(asRefusal(error));
    if (refusal.code === 'internal') {
      const path = c.req.path.replace(/\/webhooks\/.*/, '/webhooks/<token>');
      engine.logger.error({ err: error, method: c.req.method, path }, 'A request failed');
    }
    return problemResponse(refusal);
  });
  return app;
}
