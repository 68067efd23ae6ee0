import { z } from '@hono/zod-openapi';
import { scopes } from '../../scopes.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf } from '../schemas.ts';

const callerSchema = z
  .object({
    name: z.string(),
    scopes: z.array(z.enum(scopes)).describe('With those that they imply'),
    workspace: z.string().nullable().describe('Null for the admin token, which reaches all'),
  })
  .openapi('Caller');

export const callerRoutes: Route[] = [
  defineRoute({
    operationId: 'getCaller',
    method: 'get',
    path: '/v1/me',
    summary: 'Get whom the token stands for, and what it may do',
    scope: 'read',
    responses: { 200: json('The caller', callerSchema) },
    handle: async ({ caller: { name, scopes, workspace = null } }) => Response.json({ name, scopes, workspace }),
  }),

  defineRoute({
    operationId: 'listWorkspaces',
    method: 'get',
    path: '/v1/workspaces',
    summary: "List the token's workspace, or for the admin token all in which a template has been saved",
    scope: 'read',
    responses: { 200: json('All of them', pageOf(z.object({ name: z.string() }))) },
    async handle({ engine, caller }) {
      const names = caller.workspace === undefined ? await engine.listWorkspaces() : [caller.workspace];
      return Response.json({ items: names.map((name) => ({ name })), nextCursor: null });
    },
  }),
];
