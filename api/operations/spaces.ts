import { z } from 'zod';
import { spacesPlugin } from '../../bodies/spaces/plugin.ts';
import type { Spaces } from '../../bodies/spaces/spaces.ts';
import * as db from '../../db/spaces.ts';
import { spaceModes } from '../../db/values/spaces.ts';
import { listWorktrees } from '../../db/worktrees.ts';
import { idPage, pageOfBatch, pageSchema } from '../../runtime/contract/schemas.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Space } from '../spaces.ts';
import { byId, engineOperation } from './define.ts';

const spaceSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    mode: z.enum(spaceModes),
    hidden: z.boolean(),
    ticketId: z.string().nullable(),
    repoFullName: z.string().nullable(),
    prNumber: z.int().nullable(),
    worktrees: z.array(z.object({ repoId: z.string(), path: z.string() })),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Space' });

const listSpaces = engineOperation({
  name: 'listSpaces',
  summary: 'List the spaces, newest first',
  scope: 'read',
  input: idPage.extend({ runId: z.uuid().optional().describe('Those that a run uses, with its hidden conversation') }),
  output: pageSchema(spaceSchema),
  async handler({ limit, cursor, runId }, { service: node, workspace }) {
    const { rows, hasMore } = await db.listSpaces(node.database.orm, workspace, { runId, before: cursor, limit });
    return pageOfBatch(
      { rows: await viewSpaces(node, workspace, rows), hasMore },
      (space) => space,
      ({ id }) => id,
    );
  },
  http: { method: 'get', path: '/v1/spaces' },
});

const createSpace = engineOperation({
  name: 'createSpace',
  summary: 'Open a space with no checkout',
  scope: 'run',
  input: z.strictObject({ name: z.string().min(1).max(200), mode: z.enum(spaceModes).default('review') }),
  output: spaceSchema,
  handler: async ({ name, mode }, { service: node, workspace }) =>
    viewSpace(node, await spacesOf(node).open({ name, mode, workspace, key: crypto.randomUUID() })),
  http: { method: 'post', path: '/v1/spaces', status: 201 },
});

const getSpace = engineOperation({
  name: 'getSpace',
  summary: 'Get a space',
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: spaceSchema,
  handler: async ({ id }, { service: node, workspace }) => viewSpace(node, await spacesOf(node).require(workspace, id)),
  http: { method: 'get', path: '/v1/spaces/{id}' },
});

const deleteSpace = engineOperation({
  name: 'deleteSpace',
  summary: 'Delete a space that no unfinished run uses, with its messages and findings',
  scope: 'admin',
  input: byId,
  positional: ['id'],
  handler: ({ id }, { service: node, workspace }) => spacesOf(node).delete(workspace, id),
  http: { method: 'delete', path: '/v1/spaces/{id}' },
});

export const spaceOperations = [listSpaces, createSpace, getSpace, deleteSpace];

export function spacesOf({ settings }: Node): Spaces {
  return settings.plugins.servicesOf(spacesPlugin).spaces;
}

export async function requireSpaceKey(node: Node, workspace: string, id: string): Promise<db.SpaceKey> {
  return { workspace, spaceId: (await spacesOf(node).require(workspace, id)).id };
}

async function viewSpace(node: Node, row: db.SpaceRow): Promise<Space> {
  return (await viewSpaces(node, row.workspace, [row]))[0] as Space;
}

async function viewSpaces({ database, settings }: Node, workspace: string, rows: db.SpaceRow[]): Promise<Space[]> {
  const { folders } = settings.plugins.servicesOf(spacesPlugin);
  const ids = rows.map(({ id }) => id);
  const worktrees = await listWorktrees(database.orm, workspace, ids);
  return rows.map(({ id, name, mode, hiddenRunId, ticketId, repoFullName, prNumber, createdAt }) => ({
    id,
    name,
    mode,
    hidden: hiddenRunId !== null,
    ticketId,
    repoFullName,
    prNumber,
    worktrees: worktrees
      .filter(({ spaceId, ready }) => spaceId === id && ready)
      .map((worktree) => ({ repoId: worktree.repoId, path: folders.ofWorktree(worktree) })),
    createdAt: createdAt.toISOString(),
  }));
}
