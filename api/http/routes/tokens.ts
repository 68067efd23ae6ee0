import { z } from '@hono/zod-openapi';
import { scopes } from '../../scopes.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf, pageQuery } from '../schemas.ts';

const request = { name: z.string(), scopes: z.array(z.enum(scopes)).min(1) };
const fields = {
  id: z.string(),
  ...request,
  workspace: z.string(),
  createdAt: z.iso.datetime(),
  revokedAt: z.iso.datetime().nullable(),
};
const tokenSchema = z.object(fields).openapi('Token');

export const tokenRoutes: Route[] = [
  defineRoute({
    operationId: 'createToken',
    method: 'post',
    path: '/v1/tokens',
    summary: 'Make a token for this workspace',
    scope: 'admin',
    body: z.strictObject(request),
    responses: { 201: json('The token. Its secret is given only now', z.object({ ...fields, token: z.string() })) },
    handle: async ({ workspace, body }) =>
      Response.json(await workspace.createToken(body), { status: 201, headers: { 'Cache-Control': 'no-store' } }),
  }),

  defineRoute({
    operationId: 'listTokens',
    method: 'get',
    path: '/v1/tokens',
    summary: 'List the tokens, oldest first, with those that were revoked',
    scope: 'admin',
    query: pageQuery,
    responses: { 200: json('A page of tokens', pageOf(tokenSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listTokens(query)),
  }),

  defineRoute({
    operationId: 'revokeToken',
    method: 'delete',
    path: '/v1/tokens/{id}',
    summary: 'Revoke a token, and end its streams',
    scope: 'admin',
    responses: { 200: json('The token', tokenSchema) },
    handle: async ({ workspace, params }) => Response.json(await workspace.revokeToken(params.id)),
  }),
];
