import { and, asc, eq, getTableColumns, gt, type SQL, sql } from 'drizzle-orm';
import { type Batch, readBatch } from './batch.ts';
import type { Orm } from './database.ts';
import { conversations, messages } from './schema/spaces.ts';
import type { SpaceKey } from './spaces.ts';

export type MessageRow = typeof messages.$inferSelect;
export type ConversationRow = typeof conversations.$inferSelect;

export async function ensureConversation(orm: Orm, conversation: typeof conversations.$inferInsert): Promise<void> {
  await orm.insert(conversations).values(conversation).onConflictDoNothing();
}

function conversationsOf({ workspace, spaceId }: SpaceKey, condition: SQL | undefined): SQL | undefined {
  return and(eq(conversations.workspace, workspace), eq(conversations.spaceId, spaceId), condition);
}

export async function hasConversation(orm: Orm, space: SpaceKey, id: string): Promise<boolean> {
  return (await orm.$count(conversations, conversationsOf(space, eq(conversations.id, id)))) > 0;
}

/** Lists conversations, oldest first. Their ids are not in that order, so `after` is looked up. */
export function listConversations(
  orm: Orm,
  space: SpaceKey,
  { after, limit }: { after?: string; limit: number },
): Promise<Batch<ConversationRow>> {
  const order = sql`${conversations.createdAt}, ${conversations.id}`;
  const placeOf = (id: string): SQL =>
    sql`(select ${order} from ${conversations} where ${conversationsOf(space, eq(conversations.id, id))})`;
  const wanted = conversationsOf(space, after ? sql`(${order}) > ${placeOf(after)}` : undefined);
  return readBatch(getTableColumns(conversations), order, limit, (fields) =>
    orm.select(fields).from(conversations).where(wanted),
  );
}

/** Inserts a message unless one with its key exists, and returns whichever is stored. */
export async function ensureMessage(orm: Orm, message: typeof messages.$inferInsert): Promise<MessageRow> {
  const [row] = await orm
    .insert(messages)
    .values(message)
    .onConflictDoUpdate({ target: [messages.key, messages.workspace, messages.spaceId], set: { key: message.key } })
    .returning();
  return row as MessageRow;
}

/** Lists messages, oldest first. */
export function listMessages(
  orm: Orm,
  { workspace, spaceId }: SpaceKey,
  { conversationId, after, limit }: { conversationId?: string; after?: string; limit: number },
): Promise<Batch<MessageRow>> {
  return readBatch(getTableColumns(messages), asc(messages.id), limit, (fields) =>
    orm
      .select(fields)
      .from(messages)
      .where(
        and(
          eq(messages.workspace, workspace),
          eq(messages.spaceId, spaceId),
          conversationId ? eq(messages.conversationId, conversationId) : undefined,
          after ? gt(messages.id, after) : undefined,
        ),
      ),
  );
}
