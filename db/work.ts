import type { RunKey } from '../machines/commit.ts';
import type { Database } from './database.ts';

export interface WorkQuery {
  node: string;
  now: number;
  bodies: readonly string[];
  /** Only runs under these root runs are considered. Null means all runs. */
  roots: readonly string[] | null;
  /** During the grace period, a node counts as alive even if its lease has expired. */
  inGracePeriod: boolean;
  /**
   * At most `room` runs without an owner are returned, at most `batch` with a timer due, and at most `batch` with mail.
   */
  room: number;
  batch: number;
}

export interface Work extends RunKey {
  reason: 'timer' | 'mail' | 'unowned';
}

const query = `(select * from json_to_record($1::text::json)
  as q(node uuid, now float8, bodies text[], roots uuid[], "inGracePeriod" boolean, room integer, batch integer))`;
const inScope = '((select roots from q) is null or r.root_id = any ((select roots from q)::uuid[]))';
const ownerIsGone =
  'r.owner not in (select id from runchart.nodes where lease_until > now() or (select "inGracePeriod" from q))';
const now = '(select to_timestamp(now / 1000) from q)';

const selectWork = `with q as materialized ${query}
  (select 'timer' as reason, workspace, id::text from runchart.runs r
    where wake_at <= ${now} and (owner is null or ${ownerIsGone}) and ${inScope}
    order by wake_at limit (select batch from q))
  union all
  (select 'mail', workspace, run_id::text from (select distinct workspace, run_id from runchart.inbox where reply is null) i
    where (select (owner is null or owner = (select node from q) or ${ownerIsGone}) and ${inScope}
      from runchart.runs r where r.workspace = i.workspace and r.id = i.run_id)
    limit (select batch from q))
  union all
  (select 'unowned', workspace, id::text from (
      select workspace, id from runchart.runs r
      where owner >= '00000000-0000-0000-0000-000000000000' and owner <= 'ffffffff-ffff-ffff-ffff-ffffffffffff'
        and ${ownerIsGone} and bodies <@ (select bodies from q) and ${inScope}) r
    order by r.id limit (select room from q))`;

/**
 * Finds the runs that need this node's attention. The range on `owner` only serves to make the planner use its index.
 */
export function findWork(database: Database, wanted: WorkQuery): Promise<Work[]> {
  return database.prepared<Work>(selectWork, [JSON.stringify(wanted)]);
}

const selectNextTimer = `select (extract(epoch from min(wake_at)) * 1000)::float8 as at from runchart.runs
  where wake_at > to_timestamp($1::text::float8 / 1000)`;

export async function findNextTimer(database: Database, after: number): Promise<number | undefined> {
  return (await database.prepared<{ at: number | null }>(selectNextTimer, [String(after)]))[0]?.at ?? undefined;
}

export function findOwnedBy(database: Database, node: string): Promise<RunKey[]> {
  return database.prepared<RunKey>('select workspace, id::text from runchart.runs where owner = $1::uuid', [node]);
}
