import { and, desc, eq, getTableColumns, lt, type SQL } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import { v5 as idOfName } from 'uuid';
import { type Batch, type Orm, readBatch } from '../../plugin-api.ts';
import { meetingSegments, meetings, meetingTurns } from '../tables.ts';
import type { Segment, Turn } from '../values.ts';

export type MeetingRow = typeof meetings.$inferSelect;

export interface MeetingKey {
  workspace: string;
  meetingId: string;
}

/** Segments are inserted in batches, because a statement takes a limited number of parameters. */
const rowsPerInsert = 1000;

const isMeeting = ({ workspace, meetingId }: MeetingKey): SQL | undefined =>
  and(eq(meetings.workspace, workspace), eq(meetings.id, meetingId));

export function inMeeting(table: { workspace: PgColumn; meetingId: PgColumn }, key: MeetingKey): SQL | undefined {
  return and(eq(table.workspace, key.workspace), eq(table.meetingId, key.meetingId));
}

export async function insertMeeting(orm: Orm, meeting: typeof meetings.$inferInsert): Promise<MeetingRow> {
  return (await orm.insert(meetings).values(meeting).returning())[0] as MeetingRow;
}

export async function findMeeting(orm: Orm, key: MeetingKey): Promise<MeetingRow | undefined> {
  return (await orm.select().from(meetings).where(isMeeting(key)))[0];
}

/** Locks the row until the transaction ends. */
export async function lockMeeting(orm: Orm, key: MeetingKey): Promise<MeetingRow | undefined> {
  return (await orm.select().from(meetings).where(isMeeting(key)).for('update'))[0];
}

export async function updateMeeting(orm: Orm, key: MeetingKey, fields: Partial<MeetingRow>): Promise<void> {
  await orm
    .update(meetings)
    .set({ ...fields, id: key.meetingId })
    .where(isMeeting(key));
}

/** The list is ordered newest first. */
export function listMeetings(orm: Orm, workspace: string, limit: number, before?: string): Promise<Batch<MeetingRow>> {
  return readBatch(getTableColumns(meetings), desc(meetings.id), limit, (fields) =>
    orm
      .select(fields)
      .from(meetings)
      .where(and(eq(meetings.workspace, workspace), before ? lt(meetings.id, before) : undefined)),
  );
}

/** Deletes the meeting with all the rows that belong to it. */
export async function deleteMeeting(orm: Orm, key: MeetingKey): Promise<void> {
  await orm.delete(meetings).where(isMeeting(key));
}

/** Returns the number of new segments. The stored turns lack those segments, so they are deleted. */
export async function addSegments(orm: Orm, meeting: MeetingKey, segments: readonly Segment[]): Promise<number> {
  const rows = segments.map(({ channel, startMs, endMs, text }) => ({
    ...meeting,
    channel,
    startMs,
    endMs,
    text,
    key: idOfName(JSON.stringify([channel, startMs, endMs, text]), meeting.meetingId),
  }));
  let added = 0;
  for (let from = 0; from < rows.length; from += rowsPerInsert) {
    const insert = orm.insert(meetingSegments).values(rows.slice(from, from + rowsPerInsert));
    added += (await insert.onConflictDoNothing().returning({ key: meetingSegments.key })).length;
  }
  if (added > 0) await orm.delete(meetingTurns).where(inMeeting(meetingTurns, meeting));
  return added;
}

/** Lists the segments in the order in which they began. */
export function listSegments(orm: Orm, key: MeetingKey): Promise<Segment[]> {
  const { channel, startMs, endMs, text, arrival } = meetingSegments;
  return orm
    .select({ channel, startMs, endMs, text })
    .from(meetingSegments)
    .where(inMeeting(meetingSegments, key))
    .orderBy(startMs, arrival);
}

export async function findTurns(orm: Orm, key: MeetingKey): Promise<Turn[] | undefined> {
  return (await orm.select().from(meetingTurns).where(inMeeting(meetingTurns, key)))[0]?.turns;
}

export async function putTurns(orm: Orm, key: MeetingKey, turns: Turn[]): Promise<void> {
  await orm
    .insert(meetingTurns)
    .values({ ...key, turns })
    .onConflictDoUpdate({ target: [meetingTurns.workspace, meetingTurns.meetingId], set: { turns } });
}
