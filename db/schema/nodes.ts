import { uuid } from 'drizzle-orm/pg-core';
import { instant, runchart } from './base.ts';

/** Each engine has a row here, whose one lease covers all the runs that it owns. Nodes serve every workspace. */
export const nodes = runchart.table('nodes', {
  id: uuid('id').primaryKey(),
  leaseUntil: instant('lease_until').notNull(),
});
