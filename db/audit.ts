import { and, desc, eq, getTableColumns, gte, lt, sql } from 'drizzle-orm';
import { type Batch, readBatch } from './batch.ts';
import type { Orm } from './database.ts';
import { idAt } from './retention.ts';
import { audit } from './schema/audit.ts';

export type AuditRow = typeof audit.$inferSelect;

/** Inserts the entries that are new, and completes the others. */
export async function saveAuditEntries(orm: Orm, rows: AuditRow[]): Promise<void> {
  const set = { target: sql`excluded.target`, details: sql`excluded.details`, outcome: sql`excluded.outcome` };
  await orm
    .insert(audit)
    .values(rows)
    .onConflictDoUpdate({ target: [audit.workspace, audit.id], set });
}

/** The part of the commit statement that adds an entry for each of these new runs. A fork has its operation's entry. */
export function insertStartEntries(newRuns: string): string {
  return `insert into runchart.audit (workspace, id, actor, operation, target, details, outcome)
    select workspace, id, "startedBy", 'start', id::text,
      json_strip_nulls(json_build_object('templateId', "templateId", 'version', "templateVersion", 'dryRun', "dryRun",
        'deliveryId', lineage::json ->> 'delivery'))::text,
      'done'
    from ${newRuns} c where "forkOf" is null`;
}

export interface AuditQuery {
  actor?: string;
  operation?: string;
  target?: string;
  since?: Date;
  until?: Date;
  before?: string;
  limit: number;
}

export function listAuditEntries(orm: Orm, workspace: string, query: AuditQuery): Promise<Batch<AuditRow>> {
  const { actor, operation, target, since, until, before, limit } = query;
  return readBatch(getTableColumns(audit), desc(audit.id), limit, (fields) =>
    orm
      .select(fields)
      .from(audit)
      .where(
        and(
          eq(audit.workspace, workspace),
          actor === undefined ? undefined : eq(audit.actor, actor),
          operation === undefined ? undefined : eq(audit.operation, operation),
          target === undefined ? undefined : eq(audit.target, target),
          since && gte(audit.id, idAt(since)),
          until && lt(audit.id, idAt(until)),
          before === undefined ? undefined : lt(audit.id, before),
        ),
      ),
  );
}

/** Deletes up to `limit` entries of any workspace that are older than `cutoff`, and returns how many it deleted. */
export async function deleteOldAuditEntries(orm: Orm, cutoff: Date, limit: number): Promise<number> {
  const old = orm
    .select({ workspace: audit.workspace, id: audit.id })
    .from(audit)
    .where(lt(audit.id, idAt(cutoff)))
    .limit(limit);
  return (await orm.delete(audit).where(sql`(${audit.workspace}, ${audit.id}) in ${old}`).returning({ id: audit.id }))
    .length;
}
