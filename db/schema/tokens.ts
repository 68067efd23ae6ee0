import { sql } from 'drizzle-orm';
import { primaryKey, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import { instant, runchart } from './base.ts';

/** A revoked token keeps its row, so that a name in a run's history can still be traced. */
export const tokens = runchart.table(
  'tokens',
  {
    workspace: text('workspace').notNull(),
    id: uuid('id').notNull(),
    name: text('name').notNull(),
    /** This is the SHA-256 of the secret, which is random and so needs no salt or slow hash. */
    hash: text('hash').notNull(),
    scopes: text('scopes').array().notNull(),
    groups: text('groups').array().notNull().default(sql`'{}'`),
    /** With the scope `work`, the token reaches the calls on these queues. */
    queues: text('queues').array().notNull().default(sql`'{}'`),
    expiresAt: instant('expires_at'),
    createdAt: instant('created_at').notNull().defaultNow(),
    revokedAt: instant('revoked_at'),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    uniqueIndex('tokens_by_hash').on(table.hash),
    uniqueIndex('tokens_by_name').on(table.workspace, table.name).where(sql`revoked_at is null`),
  ],
);
