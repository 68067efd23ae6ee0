import { z } from 'zod';
import { spacesPlugin } from '../../bodies/spaces/plugin.ts';
import { repoFields, repoId, repoSchema } from '../../bodies/spaces/repos.ts';
import * as db from '../../db/repos.ts';
import { pageOf, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Repo } from '../spaces.ts';
import { byId, engineOperation } from './define.ts';
import { putById } from './put-by-id.ts';

const textOrNull = z.string().nullable();
const repoOutput = z
  .object({ id: z.string(), path: textOrNull, url: textOrNull, fullName: textOrNull, localPath: z.string() })
  .meta({ id: 'Repo' });

const listRepos = engineOperation({
  name: 'listRepos',
  summary: 'List the repositories',
  scope: 'read',
  input: pageQuery(repoId),
  output: pageSchema(repoOutput),
  async handler({ limit, cursor }, { service: node, workspace }) {
    const rows = await db.listRepos(node.database.orm, workspace, { after: cursor, limit: limit + 1 });
    const repos = rows.map((row) => viewRepo(node, row));
    return pageOf(repos, limit, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/repos' },
});

const putRepo = engineOperation({
  name: 'putRepo',
  summary: 'Register a repository on the host by its path, or clone one from its url',
  scope: 'admin',
  input: z.strictObject({ repository: repoSchema }),
  positional: ['repository'],
  output: repoOutput,
  async handler({ repository }, { service: node, workspace }) {
    const { repos } = node.settings.plugins.servicesOf(spacesPlugin);
    return viewRepo(node, await repos.put(workspace, repository));
  },
  http: putById('/v1/repos/{id}', 'repository', repoFields.partial({ id: true })),
});

const getRepo = engineOperation({
  name: 'getRepo',
  summary: 'Get a repository',
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: repoOutput,
  handler: async ({ id }, { service: node, workspace }) => viewRepo(node, await requireRepo(node, workspace, id)),
  http: { method: 'get', path: '/v1/repos/{id}' },
});

const deleteRepo = engineOperation({
  name: 'deleteRepo',
  summary: 'Unregister a repository',
  scope: 'admin',
  input: byId,
  positional: ['id'],
  async handler(input, { service: node, workspace }) {
    const { id } = await requireRepo(node, workspace, input.id);
    for (const forget of node.settings.plugins.servicesOf(spacesPlugin).beforeRepoDeleted)
      await forget({ workspace, repoId: id });
    await db.deleteRepo(node.database.orm, workspace, id);
  },
  http: { method: 'delete', path: '/v1/repos/{id}' },
});

export const repoOperations = [listRepos, putRepo, getRepo, deleteRepo];

/** Finds a repository by its id, or by its `owner/name`. */
function requireRepo({ settings }: Node, workspace: string, name: string): Promise<db.RepoRow> {
  return settings.plugins.servicesOf(spacesPlugin).repos.require(workspace, String(name));
}

function viewRepo({ settings }: Node, repo: db.RepoRow): Repo {
  const { id, path, url, fullName } = repo;
  return { id, path, url, fullName, localPath: settings.plugins.servicesOf(spacesPlugin).folders.ofRepo(repo) };
}
