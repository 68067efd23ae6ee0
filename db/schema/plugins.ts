import { integer, text } from 'drizzle-orm/pg-core';
import { runchart } from './base.ts';

/** Records each plugin that has stored something. A row outlasts its plugin's removal, as the plugin's tables do. */
export const plugins = runchart.table('plugins', {
  name: text('name').primaryKey(),
  /** The number of the plugin's migrations that have been applied. */
  migrations: integer('migrations').notNull(),
  /** The names of the tables that the plugin owns. */
  tables: text('tables').array().notNull(),
});
