// The operations on the conversations and messages of a space.
import { z } from 'zod';
import * as db from '../../db/messages.ts';
import { RunchartError } from '../../machines/errors.ts';
import { idPage, lookupId, pageLimit, pageOfBatch, pageSchema } from '../../runtime/contract/schemas.ts';
import type { Message } from '../spaces.ts';
import { byId, engineOperation } from './define.ts';
import { requireSpaceKey, spacesOf } from './spaces.ts';

const conversationSchema = z
  .object({ id: z.string(), title: z.string(), createdAt: z.iso.datetime() })
  .meta({ id: 'Conversation' });

const messageSchema = z
  .object({
    id: z.string(),
    spaceId: z.string(),
    conversationId: z.string().nullable(),
    sender: z.string(),
    isAgent: z.boolean(),
    content: z.string(),
    runId: z.string().nullable(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Message' });

const listConversations = engineOperation({
  name: 'listConversations',
  summary: "List a space's threads, oldest first",
  scope: 'read',
  // Callers may expect all the threads on one page, so the default is the largest page.
  input: idPage.extend({ id: lookupId, limit: pageLimit.unwrap().default(1000).describe('Default 1,000') }),
  positional: ['id'],
  output: pageSchema(conversationSchema),
  async handler({ id, limit, cursor }, { service: node, workspace }) {
    const key = await requireSpaceKey(node, workspace, id);
    return pageOfBatch(
      await db.listConversations(node.database.orm, key, { after: cursor, limit }),
      ({ id, title, createdAt }) => ({ id, title, createdAt: createdAt.toISOString() }),
      ({ id }) => id,
    );
  },
  http: { method: 'get', path: '/v1/spaces/{id}/conversations' },
});

const listMessages = engineOperation({
  name: 'listMessages',
  summary: "List a space's messages, oldest first",
  scope: 'read',
  input: idPage.extend({ id: lookupId, conversationId: z.uuid().optional() }),
  positional: ['id'],
  output: pageSchema(messageSchema),
  async handler({ id, limit, cursor, conversationId }, { service: node, workspace }) {
    const key = await requireSpaceKey(node, workspace, id);
    const batch = await db.listMessages(node.database.orm, key, { conversationId, after: cursor, limit });
    return pageOfBatch(batch, viewMessage, (message) => message.id);
  },
  http: { method: 'get', path: '/v1/spaces/{id}/messages' },
});

const postMessage = engineOperation({
  name: 'postMessage',
  summary: "Post a message in the caller's name",
  scope: 'run',
  input: byId.extend({
    content: z.string().min(1),
    conversationId: z.uuid().optional(),
    sender: z.string().min(1).max(200),
  }),
  positional: ['id'],
  output: messageSchema,
  async handler({ id: spaceId, ...message }, { service: node, workspace }) {
    const { conversationId } = message;
    if (conversationId) {
      const key = await requireSpaceKey(node, workspace, spaceId);
      if (!(await db.hasConversation(node.database.orm, key, conversationId))) {
        throw new RunchartError('not-found', `This space has no conversation "${conversationId}"`);
      }
    }
    return viewMessage(await spacesOf(node).post(workspace, { ...message, spaceId, isAgent: false }));
  },
  http: { method: 'post', path: '/v1/spaces/{id}/messages', status: 201, callerField: 'sender' },
});

export const messageOperations = [listConversations, listMessages, postMessage];

function viewMessage({ workspace, key, createdAt, ...message }: db.MessageRow): Message {
  return { ...message, createdAt: createdAt.toISOString() };
}
