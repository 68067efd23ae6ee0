import { lt, sql } from 'drizzle-orm';
import type { Database } from './database.ts';
import { inbox } from './schema/inbox.ts';
import { nodes } from './schema/nodes.ts';

// The planner's statistics date from when the table had `relpages` pages.
const selectOutgrown = `
  select oid::regclass::text as name from pg_class
  where relnamespace = 'runchart'::regnamespace and relkind = 'r' and pg_relation_size(oid) / 8192 > 4 * relpages + 8`;

/**
 * Analyses the tables that have grown severalfold, which also replaces the prepared plans that were made for them
 * when they were small. A server would get round to it within a minute; the embedded database never would.
 */
export async function analyzeOutgrown(database: Database): Promise<void> {
  for (const { name } of await database.prepared<{ name: string }>(selectOutgrown, [])) {
    await database.orm.execute(sql.raw(`analyze (skip_locked) ${name}`));
  }
}

const selectWritten = "select (pg_current_wal_lsn() - '0/0')::float8 as bytes";

/** How much the database has written to its log since it was made. */
export async function bytesWritten(database: Database): Promise<number> {
  return (await database.prepared<{ bytes: number }>(selectWritten, []))[0]?.bytes ?? 0;
}

/** Removes what dead nodes left behind, and does the work of autovacuum and the checkpointer where they do not run. */
export async function tidy({ orm, exclusive }: Database): Promise<void> {
  const yesterday = sql`now() - interval '1 day'`;
  await orm.delete(nodes).where(lt(nodes.leaseUntil, yesterday));
  await orm.delete(inbox).where(sql`${inbox.sentAt} < ${yesterday} and (${inbox.reply} is not null
    or not exists (select from runchart.runs r where r.workspace = ${inbox.workspace} and r.id = ${inbox.runId}))`);
  if (!exclusive) return;
  await orm.execute(sql`vacuum`);
  await orm.execute(sql`checkpoint`);
}
