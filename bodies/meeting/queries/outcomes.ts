import { and, eq, type SQL } from 'drizzle-orm';
import { v7 as timeOrderedId } from 'uuid';
import type { Orm } from '../../plugin-api.ts';
import { meetingActionItems, meetingDecisions, meetingNotes } from '../tables.ts';
import { inMeeting, type MeetingKey } from './meetings.ts';

const itemTables = { actionItems: meetingActionItems, decisions: meetingDecisions };
export type ItemList = keyof typeof itemTables;

/** Only an action item has an `owner`, and can be `done`. */
export type ItemRow = typeof meetingDecisions.$inferSelect & { owner?: string | null; done?: boolean };
export type ItemFields = Pick<ItemRow, 'text' | 'origin' | 'kept' | 'owner' | 'done'>;
type Notes = Pick<typeof meetingNotes.$inferSelect, 'summary' | 'enhancedNotes'>;

const isItem = (list: ItemList, key: MeetingKey, id: string): SQL | undefined =>
  and(inMeeting(itemTables[list], key), eq(itemTables[list].id, id));

export async function findNotes(orm: Orm, key: MeetingKey): Promise<Notes | undefined> {
  return (await orm.select().from(meetingNotes).where(inMeeting(meetingNotes, key)))[0];
}

export async function putNotes(orm: Orm, key: MeetingKey, notes: Notes): Promise<void> {
  await orm
    .insert(meetingNotes)
    .values({ ...key, ...notes })
    .onConflictDoUpdate({ target: [meetingNotes.workspace, meetingNotes.meetingId], set: notes });
}

/** The list is ordered oldest first. */
export function listItems(orm: Orm, list: ItemList, key: MeetingKey): Promise<ItemRow[]> {
  const table = itemTables[list];
  return orm.select().from(table).where(inMeeting(table, key)).orderBy(table.id);
}

export async function insertItem(orm: Orm, list: ItemList, key: MeetingKey, fields: ItemFields): Promise<ItemRow> {
  const row = { ...key, ...fields, id: timeOrderedId() };
  return (await orm.insert(itemTables[list]).values(row).returning())[0] as ItemRow;
}

export async function updateItem(
  orm: Orm,
  list: ItemList,
  key: MeetingKey,
  id: string,
  fields: Partial<ItemFields>,
): Promise<ItemRow | undefined> {
  const where = isItem(list, key, id);
  return (await orm.update(itemTables[list]).set(fields).where(where).returning())[0];
}

export async function deleteItem(orm: Orm, list: ItemList, key: MeetingKey, id: string): Promise<ItemRow | undefined> {
  const where = isItem(list, key, id);
  return (await orm.delete(itemTables[list]).where(where).returning())[0];
}
