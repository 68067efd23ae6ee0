import { type RunKey, unclaimed } from '../machines/commit.ts';
import type { Database } from './database.ts';
import { distinctValues, inTurns } from './in-turns.ts';

export interface WorkQuery {
  node: string;
  now: number;
  bodies: readonly string[];
  /** Only runs under these root runs are considered. Null means all runs. */
  roots: readonly string[] | null;
  /** During the grace period, a node counts as alive even if its lease has expired. */
  inGracePeriod: boolean;
  /** The node started this long ago. */
  uptimeMs: number;
  /** At most this many runs without an owner are returned for each workspace. */
  unownedEach: number;
}

export interface Work extends RunKey {
  reason: 'timer' | 'mail' | 'unowned';
  version: number;
  /** The work was there before this node started, or its run was on a node that has died. */
  isLeftOver: boolean;
}

/**
 * At most this many runs with a timer due are found at once, and as many with mail. It is part of the statement's text,
 * because the planner takes a limit that it cannot see for a tenth of the table.
 */
export const workBatchSize = 100;

const query = `(select * from json_to_record($1::text::json) as q(node uuid, now float8, bodies text[], roots uuid[],
  "inGracePeriod" boolean, "uptimeMs" float8, "unownedEach" integer))`;
const inScope = '((select roots from q) is null or r.root_id = any ((select roots from q)::uuid[]))';
const isGone = (owner: string): string =>
  `${owner} not in (select id from runchart.nodes where lease_until > now() or (select "inGracePeriod" from q))`;
const now = '(select to_timestamp(now / 1000) from q)';
const upSince = '(select to_timestamp((now - "uptimeMs") / 1000) from q)';
const batch = String(workBatchSize);
const hadNode = `(r.owner <> '${unclaimed}' and r.owner <> (select node from q)) is true`;

const dueTimers = `select workspace, id, version, wake_at, wake_at < ${upSince} or ${hadNode} as old from runchart.runs r
  where wake_at <= ${now} and (owner is null or ${isGone('owner')}) and ${inScope}`;

const timersInTurns = inTurns({
  workspaces: distinctValues('runs', 'workspace', 'wake_at is not null'),
  rows: `${dueTimers} and workspace = w.value`,
  order: 'wake_at',
  limit: batch,
});

const mailInTurns = inTurns({
  workspaces: distinctValues('inbox', 'workspace', 'reply is null'),
  rows: `select distinct on (run_id) workspace, run_id,
      (select version from runchart.runs r where r.workspace = i.workspace and r.id = i.run_id) as version,
      sent_at < now() - (select "uptimeMs" from q) * interval '1 millisecond' as old
    from runchart.inbox i where workspace = w.value and reply is null
      and (select (owner is null or owner = (select node from q) or ${isGone('owner')}) and ${inScope}
        from runchart.runs r where r.workspace = i.workspace and r.id = i.run_id)`,
  order: 'run_id',
  limit: batch,
});

// Going through the workspaces with timers is only worth its cost when more are due than fit in one batch.
const selectWork = `with q as materialized ${query},
  due as materialized (${dueTimers} order by wake_at limit ${batch}),
  backlog as (select count(*) = ${batch} as has_timers from due)
  select 'timer' as reason, workspace, id::text, version, old as "isLeftOver" from due
    where not (select has_timers from backlog)
  union all
  select 'timer', workspace, id::text, version, old from ${timersInTurns} t where (select has_timers from backlog)
  union all
  select 'mail', workspace, run_id::text, version, old from ${mailInTurns} m
  union all
  select 'unowned', u.* from ${distinctValues('runs', 'owner', 'owner is not null')} o,
    lateral ${distinctValues('runs', 'workspace', 'owner = o.value')} w,
    lateral (select workspace, id::text, version, created_at < ${upSince} or ${hadNode} from runchart.runs r
      where owner = o.value and workspace = w.value and bodies <@ (select bodies from q) and ${inScope}
      order by r.id limit (select "unownedEach" from q)) u
    where ${isGone('o.value')}`;

/** Finds the runs that need this node's attention. Where there are too many, the workspaces take turns. */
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
