import type { Commit } from '../machines/commit.ts';
import { insertStartEntries } from './audit.ts';
import type { Database } from './database.ts';
import { insertEndEvents } from './outbox.ts';

const updateFields = `workspace text, id uuid, version integer, status text, owner uuid, "wakeAt" float8, seq integer,
  "logSeq" integer, entries text, checkpoint text, error text, warnings text, "costCents" float8, tokens float8,
  "finishedAt" float8`;
const newRunFields = `${updateFields}, "templateId" text, "templateVersion" integer, "parentId" uuid, "rootId" uuid,
  lineage text, "dedupKey" text, "idempotencyKey" text, "concurrencyKey" text, "keyWait" text,
  "dryRun" boolean, input text, bodies text[], "createdAt" float8, "forkOf" text, "startedBy" text`;
const waitFields = 'frame text, step integer, kind text, name text, since integer, match text';

const time = (field: string): string => `to_timestamp(${field} / 1000)`;

const insertRuns = `insert into runchart.runs (workspace, id, template_id, template_version, parent_id, root_id, lineage,
    dedup_key, idempotency_key, dry_run, input, bodies, created_at, version, owner, wake_at, seq, log_seq, checkpoint,
    checkpoint_seq, status, error, warnings, cost_cents, tokens, finished_at, concurrency_key, key_wait, started_by)
  select workspace, id, "templateId", "templateVersion", "parentId", "rootId", lineage, "dedupKey", "idempotencyKey",
    "dryRun", input, bodies, ${time('"createdAt"')}, version, owner, ${time('"wakeAt"')}, seq, "logSeq", checkpoint,
    case when checkpoint is null then 0 else seq end, status, error, warnings, "costCents", tokens, ${time('"finishedAt"')},
    "concurrencyKey", "keyWait", "startedBy"`;

const insertInputs =
  'insert into runchart.run_inputs (term, workspace, run_id) select runchart.input_terms(input), workspace, id';

const insertJournal =
  'insert into runchart.journal (workspace, run_id, seq, entries) select workspace, id, seq, entries';

/**
 * Expands a JSON parameter into rows. The filter drops nothing, but makes the planner expect a single row and so look
 * each one up by its key. With its usual estimate of a hundred rows it would scan a table that is still small, and keep
 * that plan as the table grows.
 */
const rows = (param: string, fields: string): string =>
  `(select * from json_to_recordset(${param}::text::json) as r(${fields}) where (workspace is null)::integer = 0)`;

/**
 * Keeps only the rows whose run was itself written. `is true` makes the planner hash the ids once instead of joining
 * them.
 */
const fenced = (param: string, fields: string): string =>
  `(select * from ${rows(param, `"runId" uuid, ${fields.includes('workspace') ? '' : 'workspace text, '}${fields}`)} r
    where ("runId" in (select id from landed)) is true)`;

const sameRun = (table: string): string => `${table}.workspace = c.workspace and ${table}.run_id = c."runId"`;

/**
 * These are the statement's parts, in order. Only those that have rows are included, so a typical commit stays small.
 */
const parts: { [Part in keyof Commit]-?: (param: string) => string } = {
  // A run is inserted only if its template is unchanged since this node read it, and no other run holds its keys.
  started: (param) => `starting as materialized ${rows(param, newRunFields)},
    started as (${insertRuns} from starting c
      where (select t.enabled and not t.deleted and (t.version = c."templateVersion" or c."forkOf" is not null)
        from runchart.templates t where t.workspace = c.workspace and t.id = c."templateId")
      on conflict do nothing returning id),
    started_inputs as (${insertInputs} from starting where input <> '{}' and (id in (select id from started)) is true),
    started_journal as (${insertJournal} from starting where (id in (select id from started)) is true),
    started_audit as (${insertStartEntries('(select * from starting where (id in (select id from started)) is true)')})`,

  // Comparing versions fences the write: a node that has lost a run, and does not know it yet, writes nothing.
  // A run that ends stops waiting for its concurrency key. So a retry takes the key at once, or breaks the unique index.
  updated: (param) => `updated as (
      update runchart.runs r set version = c.version, status = c.status, owner = c.owner, wake_at = ${time('c."wakeAt"')},
        seq = c.seq, log_seq = c."logSeq", checkpoint = coalesce(c.checkpoint, r.checkpoint),
        checkpoint_seq = case when c.checkpoint is null then r.checkpoint_seq else c.seq end,
        error = c.error, warnings = coalesce(c.warnings, r.warnings),
        cost_cents = c."costCents", tokens = c.tokens, finished_at = ${time('c."finishedAt"')},
        key_wait = case when c.status = 'queued' then r.key_wait end
      from ${rows(param, updateFields)} c
      where r.workspace = c.workspace and r.id = c.id and r.version = c.version - 1
      returning c.workspace, c.id, c.seq, c.entries),
    updated_journal as (${insertJournal} from updated where entries is not null)`,

  children: (param) => `children as materialized ${fenced(param, newRunFields)},
    children_runs as (${insertRuns} from children),
    children_inputs as (${insertInputs} from children),
    children_journal as (${insertJournal} from children)`,

  logs: (
    param,
  ) => `logs as (insert into runchart.logs (workspace, run_id, seq, frame, step, attempt, call, stream, text, at)
    select workspace, "runId", seq, frame, step, attempt, call, stream, text, ${time('at')}
    from ${fenced(param, 'seq integer, frame text, step integer, attempt integer, call integer, stream text, text text, at float8')} c)`,

  waitsBegun: (
    param,
  ) => `waits_begun as (insert into runchart.waits (workspace, run_id, frame, step, kind, name, since, match)
    select workspace, "runId", frame, step, kind, name, since, match from ${fenced(param, waitFields)} c)`,

  waitsEnded: (param) => `waits_ended as (delete from runchart.waits w using ${fenced(param, waitFields)} c
    where ${sameRun('w')} and w.frame = c.frame and w.step = c.step and w.kind = c.kind and w.name = c.name)`,

  // A task may have been completed already: a body can hand its id out before it suspends.
  tasksOpened: (param) => `tasks_opened as (
    insert into runchart.tasks (workspace, id, run_id, step_id, attempt, assignee, request, status)
    select workspace, id, "runId", "stepId", attempt, assignee, request, 'open'
    from ${fenced(param, 'id text, "stepId" text, attempt integer, assignee text, request text')} c
    on conflict (workspace, id) do update
      set run_id = excluded.run_id, step_id = excluded.step_id, attempt = excluded.attempt,
        assignee = excluded.assignee, request = excluded.request)`,

  tasksClosed: (param) => `tasks_closed as (
    update runchart.tasks t set undelivered = false, finished_at = coalesce(t.finished_at, now()),
      status = case t.status when 'open' then c.status else t.status end, outcome = coalesce(t.outcome, c.outcome)
    from ${fenced(param, 'id text, status text, outcome text')} c where t.workspace = c.workspace and t.id = c.id),
    subtasks_closed as (update runchart.tasks t set status = 'cancelled', finished_at = now()
      from ${fenced(param, 'id text')} c where t.workspace = c.workspace and t.parent_id = c.id and t.status = 'open')`,

  sent: (param) => `sent as (insert into runchart.inbox (workspace, run_id, message)
    select workspace, recipient, message from ${fenced(param, 'recipient uuid, message text')} c)`,

  consumed: (param) => `consumed as (delete from runchart.inbox i using ${fenced(param, 'id bigint')} c
    where ${sameRun('i')} and i.id = c.id)`,

  replied: (param) => `replied as (update runchart.inbox i set reply = c.reply
    from ${fenced(param, 'id bigint, reply text')} c where ${sameRun('i')} and i.id = c.id)`,

  notices: (param) => `notices as (insert into runchart.notices (workspace, url_env, data)
    select workspace, "urlEnv", data from ${fenced(param, '"urlEnv" text, data text')} c)`,

  audited: (
    param,
  ) => `audited as (insert into runchart.audit (workspace, id, actor, operation, target, details, outcome)
    select workspace, id, actor, operation, "runId"::text, details, 'done'
    from ${fenced(param, 'id uuid, actor text, operation text, details text')} c)`,

  ended: (param) =>
    `ended as (${insertEndEvents(fenced(param, 'type text, "templateId" text, depth integer, data text'))})`,
};

type Part = keyof Commit;
const partNames = Object.keys(parts) as Part[];
const statements = new Map<string, string>();

function statementFor(present: Part[]): string {
  const key = present.join();
  let statement = statements.get(key);
  if (statement === undefined) {
    const own = present.filter((part) => part === 'started' || part === 'updated');
    const clauses = present.map((part, index) => parts[part](`$${index + 1}`));
    clauses.splice(own.length, 0, `landed as (${own.map((part) => `select id from ${part}`).join(' union all ')})`);
    const outbox = present.includes('ended') ? 'exists (select from ended)' : 'false';
    statement = `with ${clauses.join(',\n')} select string_agg(id::text, ',') as ids, ${outbox} as outbox from landed`;
    statements.set(key, statement);
  }
  return statement;
}

/**
 * Writes the commits of many runs in one statement, and returns the ids of the runs whose commits were stored.
 * `onOutbox` is called if the statement added an event to the outbox.
 */
export async function commitAll(
  database: Database,
  commits: readonly Commit[],
  onOutbox: () => void,
): Promise<Set<string>> {
  const rowsByPart = new Map<Part, object[]>();
  for (const commit of commits) {
    for (const part of Object.keys(commit) as Part[]) {
      const gathered = rowsByPart.get(part) ?? [];
      for (const row of commit[part] ?? []) gathered.push(row);
      if (gathered.length > 0) rowsByPart.set(part, gathered);
    }
  }
  const present = partNames.filter((part) => rowsByPart.has(part));
  const params = present.map((part) => JSON.stringify(rowsByPart.get(part)));
  const [landed] = await database.prepared<{ ids: string | null; outbox: boolean }>(statementFor(present), params);
  if (landed?.outbox) onOutbox();
  return new Set(landed?.ids?.split(','));
}
