import { z } from 'zod';
import { spacesPlugin } from '../../bodies/spaces/plugin.ts';
import { repoId, repoSchema } from '../../bodies/spaces/repos.ts';
import { listConversations, listMessages, type MessageRow } from '../../db/messages.ts';
import { deleteRepo, listRepos, type RepoRow } from '../../db/repos.ts';
import { listSpaces, type SpaceKey, type SpaceRow } from '../../db/spaces.ts';
import { spaceModes } from '../../db/values/spaces.ts';
import { listWorktrees } from '../../db/worktrees.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Message, Repo, Space, SpaceMethods } from '../spaces.ts';
import { parseArgument } from './options.ts';
import { badCursor, pageLimit, pageOf } from './paging.ts';

export const newSpace = z.strictObject({
  name: z.string().min(1).max(200),
  mode: z.enum(spaceModes).default('review'),
});
export const newMessage = z.strictObject({ content: z.string().min(1), conversationId: z.uuid().optional() });

const page = z.strictObject({ limit: pageLimit, cursor: z.uuid(badCursor).optional() });
const repoPage = page.extend({ cursor: repoId.optional() });
const spacePage = page.extend({ runId: z.uuid().optional() });
const messagePage = page.extend({ conversationId: z.uuid().optional() });
const signedMessage = newMessage.extend({ sender: z.string().min(1).max(200) });
const idOf = ({ id }: { id: string }): string => id;

export function spaceMethods({ settings: { plugins }, database: { orm } }: Node, workspace: string): SpaceMethods {
  const { spaces, repos, folders, beforeRepoDeleted } = plugins.servicesOf(spacesPlugin);
  const keyOf = async (id: string): Promise<SpaceKey> => ({
    workspace,
    spaceId: (await spaces.require(workspace, id)).id,
  });
  const viewRepo = (repo: RepoRow): Repo => {
    const { id, path, url, fullName } = repo;
    return { id, path, url, fullName, localPath: folders.ofRepo(repo) };
  };
  const viewSpaces = async (rows: SpaceRow[]): Promise<Space[]> => {
    const worktrees = await listWorktrees(orm, workspace, rows.map(idOf));
    return rows.map(({ id, name, mode, hiddenRunId, ticketId, repoFullName, prNumber, createdAt }) => ({
      ...{ id, name, mode, hidden: hiddenRunId !== null, ticketId, repoFullName, prNumber },
      worktrees: worktrees
        .filter(({ spaceId, ready }) => spaceId === id && ready)
        .map((worktree) => ({ repoId: worktree.repoId, path: folders.ofWorktree(worktree) })),
      createdAt: createdAt.toISOString(),
    }));
  };
  const viewSpace = async (row: SpaceRow): Promise<Space> => (await viewSpaces([row]))[0] as Space;

  return {
    putRepo: async (repo) => viewRepo(await repos.put(workspace, parseArgument(repoSchema, repo, 'repository'))),
    getRepo: async (id) => viewRepo(await repos.require(workspace, String(id))),
    async listRepos(query) {
      const { limit, cursor } = parseArgument(repoPage, query ?? {}, 'query');
      return pageOf((await listRepos(orm, workspace, { after: cursor, limit: limit + 1 })).map(viewRepo), limit, idOf);
    },
    async deleteRepo(name) {
      const { id } = await repos.require(workspace, String(name));
      for (const forget of beforeRepoDeleted) await forget({ workspace, repoId: id });
      await deleteRepo(orm, workspace, id);
    },

    async createSpace(space) {
      const fields = parseArgument(newSpace, space, 'space');
      return viewSpace(await spaces.open({ ...fields, workspace, key: crypto.randomUUID() }));
    },
    getSpace: async (id) => viewSpace(await spaces.require(workspace, id)),
    async listSpaces(query) {
      const { limit, cursor, runId } = parseArgument(spacePage, query ?? {}, 'query');
      const rows = await listSpaces(orm, workspace, { runId, before: cursor, limit: limit + 1 });
      return pageOf(await viewSpaces(rows), limit, idOf);
    },
    deleteSpace: (id) => spaces.delete(workspace, id),
    async listConversations(spaceId) {
      const rows = await listConversations(orm, await keyOf(spaceId));
      const items = rows.map(({ id, title, createdAt }) => ({ id, title, createdAt: createdAt.toISOString() }));
      return { items, nextCursor: null };
    },
    async listMessages(spaceId, query) {
      const { limit, cursor, conversationId } = parseArgument(messagePage, query ?? {}, 'query');
      const rows = await listMessages(orm, await keyOf(spaceId), { conversationId, after: cursor, limit: limit + 1 });
      return pageOf(rows.map(viewMessage), limit, idOf);
    },
    async postMessage(spaceId, given) {
      const message = parseArgument(signedMessage, given, 'message');
      const { conversationId } = message;
      if (conversationId && !(await listConversations(orm, await keyOf(spaceId))).map(idOf).includes(conversationId)) {
        throw new RunchartError('not-found', `This space has no conversation "${conversationId}"`);
      }
      return viewMessage(await spaces.post(workspace, { ...message, spaceId, isAgent: false }));
    },
  };
}

function viewMessage({ workspace, key, createdAt, ...message }: MessageRow): Message {
  return { ...message, createdAt: createdAt.toISOString() };
}
