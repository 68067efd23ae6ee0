import { z } from '@hono/zod-openapi';
import { repoFields } from '../../../bodies/spaces/repos.ts';
import { RunchartError } from '../../../machines/errors.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf, pageQuery } from '../schemas.ts';

const text = z.string().nullable();
const repoSchema = z
  .object({ id: z.string(), path: text, url: text, fullName: text, localPath: z.string() })
  .openapi('Repo');

export const repoRoutes: Route[] = [
  defineRoute({
    operationId: 'listRepos',
    method: 'get',
    path: '/v1/repos',
    summary: 'List the repositories',
    scope: 'read',
    query: pageQuery,
    responses: { 200: json('A page of repositories', pageOf(repoSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listRepos(query)),
  }),

  defineRoute({
    operationId: 'putRepo',
    method: 'put',
    path: '/v1/repos/{id}',
    summary: 'Register a repository on the host by its path, or clone one from its url',
    scope: 'admin',
    body: repoFields.partial({ id: true }),
    responses: { 200: json('The repository', repoSchema) },
    async handle({ workspace, params: { id }, body }) {
      if ((body.id ?? id) !== id)
        throw new RunchartError('invalid-input', `The body has the id "${body.id}", not "${id}"`);
      return Response.json(await workspace.putRepo({ ...body, id }));
    },
  }),

  defineRoute({
    operationId: 'getRepo',
    method: 'get',
    path: '/v1/repos/{id}',
    summary: 'Get a repository',
    scope: 'read',
    responses: { 200: json('The repository', repoSchema) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getRepo(params.id)),
  }),

  defineRoute({
    operationId: 'deleteRepo',
    method: 'delete',
    path: '/v1/repos/{id}',
    summary: 'Forget a repository',
    scope: 'admin',
    responses: { 204: { description: 'Forgotten' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteRepo(params.id);
      return c.body(null, 204);
    },
  }),
];
