// Lists and finds runs by what is known of them.
import { and, desc, eq, getTableColumns, gte, inArray, isNull, lt, type SQL, sql } from 'drizzle-orm';
import type { RunStatus, WaitKind } from '../machines/run.ts';
import { type Batch, readBatch } from './batch.ts';
import type { Orm } from './database.ts';
import { runInputs, runs } from './schema/runs.ts';
import { waits } from './schema/waits.ts';

export interface RunQuery {
  templateId?: string;
  status?: RunStatus;
  isUnfinished?: boolean;
  waitingFor?: WaitKind;
  parentId?: string;
  /** A run must have each of these at the top level of its input. Values are compared as text. */
  input?: Record<string, string | number | boolean>;
  since?: Date;
  until?: Date;
  startedBy?: string;
  /** Only runs with a lower id than this are listed. */
  before?: string;
  limit: number;
}

export type RunRow = Omit<typeof runs.$inferSelect, 'checkpoint'>;

const isSetAside = sql`${runs.status} = 'failed' and ${runs.setAsideSeq} = ${runs.seq}`;

/** Lists runs, newest first. The input of a run that was set aside is not read, since it may be what kills a node. */
export function listRuns(orm: Orm, workspace: string, query: RunQuery): Promise<Batch<RunRow>> {
  const { checkpoint, ...columns } = getTableColumns(runs);
  // The batch looks at one run more than its limit.
  const found = matching(orm, workspace, { ...query, limit: query.limit + 1 });
  return readBatch(columns, desc(runs.id), query.limit, (fields) =>
    orm
      .select({ ...fields, input: sql`case when ${isSetAside} then '{}' else ${fields.input} end`.mapWith(runs.input) })
      .from(runs)
      .where(found),
  );
}

export type RunHead = Pick<RunRow, 'id' | 'status' | 'parentId' | 'rootId' | 'lineage'>;

/** Lists runs, newest first, without the columns that can be large. */
export function listRunHeads(orm: Orm, workspace: string, query: RunQuery): Promise<RunHead[]> {
  const { id, status, parentId, rootId, lineage } = runs;
  return orm
    .select({ id, status, parentId, rootId, lineage })
    .from(runs)
    .where(matching(orm, workspace, query))
    .orderBy(desc(runs.id))
    .limit(query.limit);
}

function matching(orm: Orm, workspace: string, query: RunQuery): SQL | undefined {
  const conditions = conditionsOf(orm, workspace, query);
  return Object.keys(query.input ?? {}).length === 0
    ? conditions
    : and(eq(runs.workspace, workspace), sql`${runs.id} = any(array(${idsByInput(workspace, query, conditions)}))`);
}

function conditionsOf(orm: Orm, workspace: string, query: RunQuery): SQL | undefined {
  const waiting = (kind: WaitKind): SQL =>
    inArray(
      runs.id,
      orm
        .select({ id: waits.runId })
        .from(waits)
        .where(and(eq(waits.workspace, workspace), eq(waits.kind, kind))),
    );
  return and(
    eq(runs.workspace, workspace),
    query.templateId === undefined ? undefined : eq(runs.templateId, query.templateId),
    query.parentId === undefined ? undefined : eq(runs.parentId, query.parentId),
    query.startedBy === undefined ? undefined : eq(runs.startedBy, query.startedBy),
    query.before === undefined ? undefined : lt(runs.id, query.before),
    query.since && gte(runs.createdAt, query.since),
    query.until && lt(runs.createdAt, query.until),
    query.status && eq(runs.status, query.status),
    query.isUnfinished ? isNull(runs.finishedAt) : undefined,
    query.waitingFor && waiting(query.waitingFor),
  );
}

/**
 * Reads the runs that have the rarest of the wanted values, newest first, until a page is full. Each `offset 0` keeps
 * the planner to this order of work. Its statistics cannot tell a rare value from a common one, and it would read all runs.
 */
function idsByInput(workspace: string, { input, before, limit }: RunQuery, conditions: SQL | undefined): SQL {
  const wanted = sql`runchart.input_terms(${JSON.stringify(input)}::text) as wanted(term)`;
  const hasWanted = sql`select from ${runInputs} other where other.term = wanted.term and other.workspace = ${workspace}`;
  const hasSeveral = Object.keys(input ?? {}).length > 1;
  const rarestFirst = sql`order by (select count(*) from (${hasWanted} limit 1000) sample)`;
  const hasAll = sql`and not exists (select from ${wanted} where not exists (${hasWanted} and other.run_id = found.run_id offset 0))`;
  return sql`
    select run_id from (
      select run_id from ${runInputs}
      where term = (select term from ${wanted} ${hasSeveral ? rarestFirst : undefined} limit 1) and workspace = ${workspace}
        ${before === undefined ? undefined : sql`and run_id < ${before}::uuid`}
      order by run_id desc offset 0) found
    where exists (select from ${runs} where ${runs.id} = found.run_id and ${conditions} offset 0)
      ${hasSeveral ? hasAll : undefined}
    order by run_id desc limit ${limit}`;
}

/** Finds the runs whose id ends with this text. It reads the index of all the workspace's runs. */
export function findByIdEnd(orm: Orm, workspace: string, end: string, limit: number): Promise<{ id: string }[]> {
  const hasEnd = sql`right(${runs.id}::text, ${end.length}::integer) = ${end}`;
  return orm
    .select({ id: runs.id })
    .from(runs)
    .where(and(eq(runs.workspace, workspace), hasEnd))
    .orderBy(desc(runs.id))
    .limit(limit);
}
