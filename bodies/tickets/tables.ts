import { foreignKey, index, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { Json } from '../plugin-api.ts';
import { instant, jsonText, runchartSchema } from '../plugin-api.ts';
import type { TicketStatus } from './values.ts';

export const tickets = runchartSchema.table(
  'tickets',
  {
    workspace: text('workspace').notNull(),
    /** The id is a version 7 UUID, so ids sort by age. */
    id: uuid('id').notNull(),
    parentId: uuid('parent_id'),
    title: jsonText('title').$type<string>().notNull(),
    body: jsonText('body').$type<string>(),
    url: jsonText('url').$type<string>(),
    repoId: text('repo_id'),
    assignee: jsonText('assignee').$type<string>(),
    status: text('status').$type<TicketStatus>().notNull(),
    /** The reason for a failure is kept only while the ticket is failed. */
    error: jsonText('error').$type<string>(),
    deliverable: jsonText('deliverable').$type<Json>(),
    createdAt: instant('created_at').notNull().defaultNow(),
    updatedAt: instant('updated_at').notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    index('tickets_by_parent').on(table.parentId, table.workspace),
    foreignKey({
      name: 'tickets_parent',
      columns: [table.workspace, table.parentId],
      foreignColumns: [table.workspace, table.id],
    }).onDelete('cascade'),
  ],
);
