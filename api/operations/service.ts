// The operations that concern the whole engine, and not one workspace.
import { resolve } from 'node:path';
import { z } from 'zod';
import * as db from '../../db/templates.ts';
import { tokenScopes } from '../../runtime/contract/caller.ts';
import { pageSchema } from '../../runtime/contract/schemas.ts';
import { renderMetrics } from '../library/metrics.ts';
import { engineOperation } from './define.ts';
import { json } from './responses.ts';

const getCaller = engineOperation({
  name: 'getCaller',
  summary: 'Get the name, groups, scopes and workspace of the caller',
  scope: 'read',
  methodOn: 'none',
  output: z
    .object({
      name: z.string(),
      groups: z.array(z.string()),
      scopes: z.array(z.enum(tokenScopes)).describe('With those that they imply'),
      workspace: z.string().nullable().describe('Null for the admin token, which reaches all'),
    })
    .meta({ id: 'Caller' }),
  handler: (_, { caller }) =>
    caller && {
      name: caller.name,
      groups: caller.groups ?? [],
      scopes: caller.scopes,
      workspace: caller.workspace ?? null,
    },
  http: { method: 'get', path: '/v1/me' },
});

const listWorkspaces = engineOperation({
  name: 'listWorkspaces',
  summary: "List the token's workspace, or for the admin token all in which a template has been saved",
  scope: 'read',
  methodOn: 'engine',
  handler: async (_, { service: { database }, caller }) =>
    caller?.workspace === undefined ? db.listWorkspaces(database.orm) : [caller.workspace],
  http: {
    method: 'get',
    path: '/v1/workspaces',
    responses: { 200: json('All of them', pageSchema(z.object({ name: z.string() }))) },
    serve: async ({ input, run }) =>
      Response.json({ items: (await run(input)).map((name) => ({ name })), nextCursor: null }),
  },
});

const metrics = engineOperation({
  name: 'metrics',
  summary: "Get the engine's metrics: totals over all workspaces, and figures for the caller's templates",
  scope: 'read',
  methodOn: 'engine',
  handler: (_, { service: node, caller }) => renderMetrics(node, caller?.workspace),
  http: {
    method: 'get',
    path: '/metrics',
    operationId: 'getMetrics',
    responses: { 200: { description: "Prometheus's text format", content: { 'text/plain': { schema: z.string() } } } },
    serve: async ({ input, run }) =>
      new Response(await run(input), { headers: { 'Content-Type': 'text/plain; version=0.0.4; charset=utf-8' } }),
  },
});

const backup = engineOperation({
  name: 'backup',
  summary: 'Write the embedded database, with all workspaces, to a .tar.gz file',
  scope: 'admin',
  methodOn: 'engine',
  input: z.strictObject({ file: z.string().min(1), replace: z.boolean().default(false) }),
  positional: ['file'],
  async handler({ file, replace }, { service: { database, settings } }) {
    const path = resolve(file);
    const { writeBackup } = await import('../../db/backup.ts');
    await writeBackup(database, settings.home, path, replace);
  },
});

export const serviceOperations = [getCaller, listWorkspaces, metrics, backup];
