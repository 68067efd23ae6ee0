import { type OpenAPIHono, type RouteConfig, z } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { RequestBody } from '../../runtime/request-body.ts';
import type { Engine, Workspace } from '../engine.ts';
import type { Scope } from '../scopes.ts';
import { type Authenticate, authorize, type Caller, requireScope, workspaceFor } from './access.ts';
import { problemSchema } from './problem-schema.ts';
import { readJson, readQuery, readText, readWorkspace, validate } from './request.ts';

type ParamNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamNames<Rest> : never;

/** A request that has passed its route's checks. */
export interface Call<Path, Query, Body> {
  c: Context;
  engine: Engine;
  workspace: Workspace;
  caller: Caller;
  params: Record<ParamNames<Path>, string>;
  query: Query;
  body: Body;
  /** The JSON body before its schema added defaults or transformed it. */
  sentBody: unknown;
  /** Reads a `rawBody` as text. */
  text(): Promise<string>;
}

export interface RouteDefinition<Path extends string, Query, Body> {
  operationId: string;
  method: 'get' | 'put' | 'post' | 'patch' | 'delete';
  path: Path;
  summary: string;
  scope: Scope;
  /** The token of the task that `{id}` names needs no scope. */
  allowsTaskToken?: boolean;
  query?: z.ZodObject & z.ZodType<Query>;
  headers?: z.ZodRawShape;
  /** The schema of a JSON body. */
  body?: z.ZodType<Body>;
  /** The media types of a body that the handler reads by itself. */
  rawBody?: string[];
  responses: RouteConfig['responses'];
  handle(call: Call<Path, Query, Body>): Promise<Response>;
}

export type Route = (app: OpenAPIHono, engine: Engine, authenticate: Authenticate) => void;

const nothing = z.strictObject({});
const placeholder = /\{(\w+)\}/g;

/**
 * One definition gives a route's access check, its validation and its entry in the OpenAPI document.
 * Hono's own validators are not used: they round large integers, and turn away JSON that is not labelled as such.
 */
export function defineRoute<Path extends string, Query, Body>(route: RouteDefinition<Path, Query, Body>): Route {
  return (app, engine, authenticate) => {
    app.openAPIRegistry.registerPath(describe(route));
    app.on(route.method, route.path.replace(placeholder, ':$1'), async (c: Context) => {
      const caller = await authorize(c, authenticate);
      if (!route.allowsTaskToken || caller.taskId !== c.req.param('id')) requireScope(caller, route.scope);
      const workspace = engine.workspace(workspaceFor(caller, readWorkspace(c)));
      const query = validate<unknown>(route.query ?? nothing, readQuery(c), 'query');
      return RequestBody.use(c.req.raw, async (unread) => {
        const text = (): Promise<string> => readText(unread, engine.limits);
        const sentBody = route.rawBody ? undefined : await readJson(unread, engine.limits);
        const body = validate<unknown>(route.body ?? nothing.nullish(), sentBody, 'body');
        const call = { c, engine, workspace, caller, params: c.req.param(), query, body, sentBody, text };
        return route.handle(call as Call<Path, Query, Body>);
      });
    });
  };
}

function describe<Path extends string, Query, Body>(route: RouteDefinition<Path, Query, Body>): RouteConfig {
  const { operationId, method, path, summary, scope, query, body, rawBody } = route;
  const params = [...path.matchAll(placeholder)].map(([, name]) => [name, z.string()]);
  const content = body
    ? { 'application/json': { schema: body } }
    : rawBody && Object.fromEntries(rawBody.map((type) => [type, { schema: {} }]));
  return {
    operationId,
    method,
    path,
    summary,
    security: [{ token: [scope] }],
    request: {
      params: z.object(Object.fromEntries(params)),
      query,
      headers: z.object({ 'X-Workspace': z.string().optional(), ...route.headers }),
      body: content && { required: !body?.safeParse(undefined).success, content },
    },
    responses: {
      ...route.responses,
      default: { description: 'A refusal', content: { 'application/problem+json': { schema: problemSchema } } },
    },
  };
}
