import { boolean, foreignKey, index, integer, primaryKey, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import type { SpaceMode } from '../values/spaces.ts';
import { instant, jsonText, runchart } from './base.ts';
import { runs } from './runs.ts';

export const spaces = runchart.table(
  'spaces',
  {
    workspace: text('workspace').notNull(),
    id: uuid('id').notNull(),
    /** Whoever opens a space with this key gets this one. */
    key: text('key').notNull(),
    name: jsonText('name').$type<string>().notNull(),
    mode: text('mode').$type<SpaceMode>().notNull(),
    /** Set for a run's hidden conversation, which goes when the run does. */
    hiddenRunId: uuid('hidden_run_id'),
    ticketId: jsonText('ticket_id').$type<string>(),
    repoFullName: text('repo_full_name'),
    prNumber: integer('pr_number'),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    uniqueIndex('spaces_by_key').on(table.key, table.workspace),
    index('spaces_by_hidden_run').on(table.hiddenRunId, table.workspace),
    foreignKey({
      name: 'spaces_hidden_run',
      columns: [table.workspace, table.hiddenRunId],
      foreignColumns: [runs.workspace, runs.id],
    }).onDelete('cascade'),
  ],
);

/** The runs that opened or joined a space. */
export const spaceRuns = runchart.table(
  'space_runs',
  {
    workspace: text('workspace').notNull(),
    spaceId: uuid('space_id').notNull(),
    runId: uuid('run_id').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.spaceId, table.runId] }),
    index('space_runs_by_run').on(table.runId, table.workspace),
    foreignKey({
      name: 'space_runs_run',
      columns: [table.workspace, table.runId],
      foreignColumns: [runs.workspace, runs.id],
    }).onDelete('cascade'),
  ],
);

export const conversations = runchart.table(
  'conversations',
  {
    workspace: text('workspace').notNull(),
    spaceId: uuid('space_id').notNull(),
    id: uuid('id').notNull(),
    title: jsonText('title').$type<string>().notNull(),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.spaceId, table.id] }),
    foreignKey({
      name: 'conversations_space',
      columns: [table.workspace, table.spaceId],
      foreignColumns: [spaces.workspace, spaces.id],
    }).onDelete('cascade'),
  ],
);

export const messages = runchart.table(
  'messages',
  {
    workspace: text('workspace').notNull(),
    spaceId: uuid('space_id').notNull(),
    /** A UUID of version 7, so ids sort by age. */
    id: uuid('id').notNull(),
    /** Null for a message to the space itself. */
    conversationId: uuid('conversation_id'),
    /** A second message with this key is the same message. */
    key: text('key').notNull(),
    sender: jsonText('sender').$type<string>().notNull(),
    /** An agent or a step wrote it, and not a person. */
    isAgent: boolean('is_agent').notNull(),
    content: jsonText('content').$type<string>().notNull(),
    runId: uuid('run_id'),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.spaceId, table.id] }),
    uniqueIndex('messages_by_key').on(table.key, table.workspace, table.spaceId),
    foreignKey({
      name: 'messages_space',
      columns: [table.workspace, table.spaceId],
      foreignColumns: [spaces.workspace, spaces.id],
    }).onDelete('cascade'),
  ],
);
