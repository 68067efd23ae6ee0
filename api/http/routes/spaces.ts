import { z } from '@hono/zod-openapi';
import { spaceModes } from '../../../db/values/spaces.ts';
import { newMessage, newSpace } from '../../library/spaces.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf, pageQuery } from '../schemas.ts';

const text = z.string();
const createdAt = z.iso.datetime();

const spaceSchema = z
  .object({
    ...{ id: text, name: text, mode: z.enum(spaceModes), hidden: z.boolean() },
    ...{ ticketId: text.nullable(), repoFullName: text.nullable(), prNumber: z.int().nullable() },
    worktrees: z.array(z.object({ repoId: text, path: text })),
    createdAt,
  })
  .openapi('Space');

const conversationSchema = z.object({ id: text, title: text, createdAt }).openapi('Conversation');

const messageSchema = z
  .object({
    ...{ id: text, spaceId: text, conversationId: text.nullable(), sender: text, isAgent: z.boolean() },
    ...{ content: text, runId: text.nullable(), createdAt },
  })
  .openapi('Message');

export const spaceRoutes: Route[] = [
  defineRoute({
    operationId: 'listSpaces',
    method: 'get',
    path: '/v1/spaces',
    summary: 'List the spaces, newest first',
    scope: 'read',
    query: pageQuery.extend({ runId: text.optional().describe('Those that a run uses, with its hidden conversation') }),
    responses: { 200: json('A page of spaces', pageOf(spaceSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listSpaces(query)),
  }),

  defineRoute({
    operationId: 'createSpace',
    method: 'post',
    path: '/v1/spaces',
    summary: 'Open a space with no checkout',
    scope: 'run',
    body: newSpace,
    responses: { 201: json('The space', spaceSchema) },
    handle: async ({ workspace, body }) => Response.json(await workspace.createSpace(body), { status: 201 }),
  }),

  defineRoute({
    operationId: 'getSpace',
    method: 'get',
    path: '/v1/spaces/{id}',
    summary: 'Get a space',
    scope: 'read',
    responses: { 200: json('The space', spaceSchema) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getSpace(params.id)),
  }),

  defineRoute({
    operationId: 'deleteSpace',
    method: 'delete',
    path: '/v1/spaces/{id}',
    summary: 'Delete a space that no unfinished run uses, with its messages and findings',
    scope: 'admin',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteSpace(params.id);
      return c.body(null, 204);
    },
  }),

  defineRoute({
    operationId: 'listConversations',
    method: 'get',
    path: '/v1/spaces/{id}/conversations',
    summary: "List a space's threads",
    scope: 'read',
    responses: { 200: json('All its threads', pageOf(conversationSchema)) },
    handle: async ({ workspace, params }) => Response.json(await workspace.listConversations(params.id)),
  }),

  defineRoute({
    operationId: 'listMessages',
    method: 'get',
    path: '/v1/spaces/{id}/messages',
    summary: "List a space's messages, oldest first",
    scope: 'read',
    query: pageQuery.extend({ conversationId: text.optional() }),
    responses: { 200: json('A page of messages', pageOf(messageSchema)) },
    handle: async ({ workspace, params, query }) => Response.json(await workspace.listMessages(params.id, query)),
  }),

  defineRoute({
    operationId: 'postMessage',
    method: 'post',
    path: '/v1/spaces/{id}/messages',
    summary: "Post a message in the caller's name",
    scope: 'run',
    body: newMessage,
    responses: { 201: json('The message', messageSchema) },
    handle: async ({ workspace, params, body, caller }) =>
      Response.json(await workspace.postMessage(params.id, { ...body, sender: caller.name }), { status: 201 }),
  }),
];
