// Reads lists in batches that are bounded in bytes as well as in rows.
import { type SQL, sql } from 'drizzle-orm';
import type { PgColumn } from 'drizzle-orm/pg-core';
import { maxPageBytes } from '../machines/limits.ts';

export interface Batch<Row> {
  rows: Row[];
  /** More rows follow. `rows` is then never empty, but may be fewer than were asked for. */
  hasMore: boolean;
}

interface Query<Row> {
  orderBy(order: SQL): { limit(count: number): PromiseLike<Row[]> };
}

/**
 * Reads up to `limit` rows, as far as their text fits in `maxPageBytes`. The first row is read whatever its size. The
 * database knows the length of a text without loading it, so a row that does not fit costs next to nothing.
 *
 * @example
 * readBatch(getTableColumns(notes), desc(notes.id), 50, (fields) => orm.select(fields).from(notes).where(isOpen));
 */
export async function readBatch<Columns extends Record<string, PgColumn>, Row>(
  columns: Columns,
  order: SQL,
  limit: number,
  query: (fields: Columns) => Query<Row>,
): Promise<Batch<Row>> {
  const texts = Object.entries(columns).filter(([, column]) => column.getSQLType() === 'text');
  const sizes = texts.map(([, column]) => sql`coalesce(octet_length(${column}), 0)::bigint`);
  const window = sql`over (order by ${order} rows unbounded preceding)`;
  const bytesSoFar = sql`sum(${sql.join([sql`0`, ...sizes], sql` + `)}) ${window}`;
  const fits = sql`(row_number() ${window} = 1 or ${bytesSoFar} <= ${sql.raw(String(maxPageBytes))})`;
  const fitting = texts.map(([name, column]) => [name, sql`case when ${fits} then ${column} end`.mapWith(column)]);
  const fields = { ...columns, ...Object.fromEntries(fitting), fitsInBatch: fits };

  const found = (await query(fields)
    .orderBy(order)
    .limit(limit + 1)) as (Row & { fitsInBatch: boolean })[];
  const rows = found.slice(0, limit).flatMap(({ fitsInBatch, ...row }) => (fitsInBatch ? [row as Row] : []));
  return { rows, hasMore: rows.length < found.length };
}
