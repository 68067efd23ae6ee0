import { doublePrecision, foreignKey, integer, primaryKey, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import { instant, jsonText, runchartSchema, runs, spaces } from '../plugin-api.ts';
import type { FindingStatus, Priority } from './values.ts';

export const findings = runchartSchema.table(
  'findings',
  {
    workspace: text('workspace').notNull(),
    spaceId: uuid('space_id').notNull(),
    /** The id is a version 7 UUID, so ids sort by age. */
    id: uuid('id').notNull(),
    /** A hash of who said what, so that an agent that starts again files nothing twice. */
    key: text('key').notNull(),
    runId: uuid('run_id').notNull(),
    stepId: jsonText('step_id').$type<string>().notNull(),
    author: text('author').notNull(),
    type: jsonText('type').$type<string>().notNull(),
    content: jsonText('content').$type<string>().notNull(),
    priority: text('priority').$type<Priority>().notNull(),
    confidence: doublePrecision('confidence').notNull(),
    file: jsonText('file').$type<string>(),
    line: integer('line'),
    status: text('status').$type<FindingStatus>().notNull(),
    confirmedBy: text('confirmed_by').array().notNull(),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.spaceId, table.id] }),
    uniqueIndex('findings_by_key').on(table.key, table.workspace, table.spaceId),
    foreignKey({
      name: 'findings_space',
      columns: [table.workspace, table.spaceId],
      foreignColumns: [spaces.workspace, spaces.id],
    }).onDelete('cascade'),
  ],
);

/** When a step last sent a review that GitHub did not refuse, and so may still be working on. */
export const sentReviews = runchartSchema.table(
  'sent_reviews',
  {
    workspace: text('workspace').notNull(),
    runId: uuid('run_id').notNull(),
    key: text('key').notNull(),
    sentAt: instant('sent_at').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.runId, table.key] }),
    foreignKey({
      name: 'sent_reviews_run',
      columns: [table.workspace, table.runId],
      foreignColumns: [runs.workspace, runs.id],
    }).onDelete('cascade'),
  ],
);
