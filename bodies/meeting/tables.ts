import { bigint, boolean, foreignKey, integer, type PgColumn, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { instant, jsonText, runchartSchema } from '../plugin-api.ts';
import type { Channel, Turn } from './values.ts';

export const meetings = runchartSchema.table(
  'meetings',
  {
    workspace: text('workspace').notNull(),
    /** The id is a version 7 UUID, so ids sort by age. */
    id: uuid('id').notNull(),
    title: jsonText('title').$type<string>().notNull(),
    userNotes: jsonText('user_notes').$type<string>().notNull(),
    summaryInstructions: jsonText('summary_instructions').$type<string>().notNull(),
    createdAt: instant('created_at').notNull().defaultNow(),
    /** This is null while the meeting is being recorded. */
    stoppedAt: instant('stopped_at'),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.id] })],
);

const ofMeeting = () => ({ workspace: text('workspace').notNull(), meetingId: uuid('meeting_id').notNull() });

/** Returns the keys of a table whose rows belong to a meeting and are deleted with it. */
function partOfMeeting(name: string, table: { workspace: PgColumn; meetingId: PgColumn }, ...own: PgColumn[]) {
  return [
    primaryKey({ columns: [table.workspace, table.meetingId, ...own] }),
    foreignKey({
      name: `${name}_meeting`,
      columns: [table.workspace, table.meetingId],
      foreignColumns: [meetings.workspace, meetings.id],
    }).onDelete('cascade'),
  ];
}

/** The segments are the transcript as it was sent. No step changes them. */
export const meetingSegments = runchartSchema.table(
  'meeting_segments',
  {
    ...ofMeeting(),
    /** A hash of the four fields below, so a segment that is sent twice is stored once. */
    key: uuid('key').notNull(),
    channel: text('channel').$type<Channel>().notNull(),
    startMs: integer('start_ms').notNull(),
    endMs: integer('end_ms').notNull(),
    text: jsonText('text').$type<string>().notNull(),
    /** This orders the segments that start at the same time. */
    arrival: bigint('arrival', { mode: 'number' }).generatedAlwaysAsIdentity(),
  },
  (table) => partOfMeeting('segments', table, table.key),
);

/** The turns are the segments after they have been given speakers and merged. */
export const meetingTurns = runchartSchema.table(
  'meeting_turns',
  { ...ofMeeting(), turns: jsonText('turns').$type<Turn[]>().notNull() },
  (table) => partOfMeeting('turns', table),
);

export const meetingSpeakers = runchartSchema.table(
  'meeting_speakers',
  {
    ...ofMeeting(),
    /** A label looks like `Person 1`. */
    label: text('label').notNull(),
    name: jsonText('name').$type<string>(),
    embedding: jsonText('embedding').$type<number[]>(),
  },
  (table) => partOfMeeting('speakers', table, table.label),
);

export const meetingNotes = runchartSchema.table(
  'meeting_notes',
  {
    ...ofMeeting(),
    summary: jsonText('summary').$type<string>().notNull(),
    enhancedNotes: jsonText('enhanced_notes').$type<string>().notNull(),
  },
  (table) => partOfMeeting('notes', table),
);

const listItem = () => ({
  ...ofMeeting(),
  /** The id is a version 7 UUID, so ids sort by age. */
  id: uuid('id').notNull(),
  text: jsonText('text').$type<string>().notNull(),
  /** The wording of the step that added the item identifies it after an edit. It is null if a person added the item. */
  origin: jsonText('origin').$type<string>(),
  /** A person added, edited or ticked the item, so no step removes it. */
  kept: boolean('kept').notNull(),
});

export const meetingActionItems = runchartSchema.table(
  'meeting_action_items',
  { ...listItem(), owner: jsonText('owner').$type<string>(), done: boolean('done').notNull().default(false) },
  (table) => partOfMeeting('action_items', table, table.id),
);

export const meetingDecisions = runchartSchema.table('meeting_decisions', listItem(), (table) =>
  partOfMeeting('decisions', table, table.id),
);

export const voiceProfiles = runchartSchema.table(
  'voice_profiles',
  {
    workspace: text('workspace').notNull(),
    /** The id is a version 7 UUID, so ids sort by age. */
    id: uuid('id').notNull(),
    name: jsonText('name').$type<string>().notNull(),
    embedding: jsonText('embedding').$type<number[]>().notNull(),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.id] })],
);
