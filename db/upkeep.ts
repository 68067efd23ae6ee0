import { lt, sql } from 'drizzle-orm';
import type { Database } from './database.ts';
import { inbox } from './schema/inbox.ts';
import { nodes } from './schema/nodes.ts';

// The planner's statistics date from when the table had `relpages` pages.
const selectOutgrown = `
  select oid::regclass::text as name from pg_class
  where relnamespace = 'runchart'::regnamespace and relkind = 'r' and pg_relation_size(oid) / 8192 > 4 * relpages + 8`;

/**
 * Analyses the tables that have grown severalfold, which also replaces the plans prepared while they were small. A
 * server's autovacuum would do this within a minute, but the embedded database has none.
 */
export async function analyzeOutgrown(database: Database): Promise<void> {
  for (const { name } of await database.prepared<{ name: string }>(selectOutgrown, [])) {
    await database.transaction((orm) => orm.execute(sql.raw(`analyze (skip_locked) ${name}`)), { isLong: true });
  }
}

const selectWritten = "select (pg_current_wal_lsn() - '0/0')::float8 as bytes";

/** Returns how many bytes the database has written to its write-ahead log since it was created. */
export async function bytesWritten(database: Database): Promise<number> {
  return (await database.prepared<{ bytes: number }>(selectWritten, []))[0]?.bytes ?? 0;
}

/**
 * Deletes the rows that dead nodes left behind. It also vacuums and checkpoints the embedded database, which never does
 * so itself.
 */
export async function tidy({ orm, exclusive }: Database): Promise<void> {
  const yesterday = sql`now() - interval '1 day'`;
  await orm.delete(nodes).where(lt(nodes.leaseUntil, yesterday));
  await orm.delete(inbox).where(sql`${inbox.sentAt} < ${yesterday} and (${inbox.reply} is not null
    or not exists (select from runchart.runs r where r.workspace = ${inbox.workspace} and r.id = ${inbox.runId}))`);
  if (!exclusive) return;
  await orm.execute(sql`vacuum`);
  await orm.execute(sql`checkpoint`);
}
