import { and, desc, eq, getTableColumns, lt, type SQL, sql } from 'drizzle-orm';
import { type Batch, type Orm, readBatch } from '../plugin-api.ts';
import { tickets } from './tables.ts';
import type { TicketStatus } from './values.ts';

export type TicketRow = typeof tickets.$inferSelect;
export type TicketFields = Partial<Omit<TicketRow, 'workspace' | 'id' | 'createdAt' | 'updatedAt'>>;
type TicketKey = Pick<TicketRow, 'workspace' | 'id'>;

const isTicket = ({ workspace, id }: TicketKey): SQL | undefined =>
  and(eq(tickets.workspace, workspace), eq(tickets.id, id));

export async function insertTicket(orm: Orm, ticket: typeof tickets.$inferInsert): Promise<TicketRow> {
  return (await orm.insert(tickets).values(ticket).returning())[0] as TicketRow;
}

export async function findTicket(orm: Orm, key: TicketKey): Promise<TicketRow | undefined> {
  return (await orm.select().from(tickets).where(isTicket(key)))[0];
}

/** Locks the row until the transaction ends, so that only the first of two equal changes publishes an event. */
export async function lockTicket(orm: Orm, key: TicketKey): Promise<TicketRow | undefined> {
  return (await orm.select().from(tickets).where(isTicket(key)).for('no key update'))[0];
}

export async function updateTicket(orm: Orm, key: TicketKey, fields: TicketFields): Promise<TicketRow> {
  const rows = await orm
    .update(tickets)
    .set({ ...fields, updatedAt: sql`now()` })
    .where(isTicket(key))
    .returning();
  return rows[0] as TicketRow;
}

/** The list is ordered newest first. */
export function listTickets(
  orm: Orm,
  workspace: string,
  { status, parentId, cursor, limit }: { status?: TicketStatus; parentId?: string; cursor?: string; limit: number },
): Promise<Batch<TicketRow>> {
  return readBatch(getTableColumns(tickets), desc(tickets.id), limit, (fields) =>
    orm
      .select(fields)
      .from(tickets)
      .where(
        and(
          eq(tickets.workspace, workspace),
          status ? eq(tickets.status, status) : undefined,
          parentId ? eq(tickets.parentId, parentId) : undefined,
          cursor ? lt(tickets.id, cursor) : undefined,
        ),
      ),
  );
}

/** Deletes the ticket with its sub-tickets. */
export async function deleteTicket(orm: Orm, key: TicketKey): Promise<void> {
  await orm.delete(tickets).where(isTicket(key));
}
