import { integer, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { instant, runchart } from './base.ts';

/** Marks the work that may be what has killed a node. `runtime/quarantine.ts` says how the marks are used. */
export const suspects = runchart.table(
  'suspects',
  {
    workspace: text('workspace').notNull(),
    name: text('name').notNull(),
    /** The count of deaths starts again when this changes. */
    progress: integer('progress').notNull(),
    /** This node is doing the work now. */
    node: uuid('node'),
    deaths: integer('deaths').notNull().default(0),
    createdAt: instant('created_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.name] })],
);
