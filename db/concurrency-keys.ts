import { and, asc, count, eq, inArray, isNotNull, isNull, lt, type SQL, sql } from 'drizzle-orm';
import type { RunKey } from '../machines/commit.ts';
import type { KeyWait } from '../machines/concurrency-key.ts';
import { conflictPolicies } from '../machines/template/model.ts';
import type { Database, Orm } from './database.ts';
import { runs } from './schema/runs.ts';

export interface ConcurrencyKey {
  workspace: string;
  key: string;
}

export type KeyedRun = Pick<typeof runs.$inferSelect, 'id' | 'templateId' | 'parentId' | 'keyWait'>;

const columns = { id: runs.id, templateId: runs.templateId, parentId: runs.parentId, keyWait: runs.keyWait };
const unfinishedWith = ({ workspace, key }: ConcurrencyKey, condition: SQL): SQL | undefined =>
  and(eq(runs.concurrencyKey, key), eq(runs.workspace, workspace), isNull(runs.finishedAt), condition);

/** Makes other transactions that lock this key wait until this one has ended. */
export async function lockKey(orm: Orm, { workspace, key }: ConcurrencyKey): Promise<void> {
  await orm.execute(sql`select pg_advisory_xact_lock(hashtextextended(${`${workspace}\n${key}`}, 0))`);
}

export async function findKeyHolder(orm: Orm, key: ConcurrencyKey): Promise<KeyedRun | undefined> {
  return (
    await orm
      .select(columns)
      .from(runs)
      .where(unfinishedWith(key, isNull(runs.keyWait)))
  )[0];
}

/** Lists the runs whose `onConflict` has yet to be applied, oldest first. */
export function findNewWaiters(orm: Orm, key: ConcurrencyKey): Promise<KeyedRun[]> {
  const isNew = inArray(runs.keyWait, [...conflictPolicies]);
  return orm.select(columns).from(runs).where(unfinishedWith(key, isNew)).orderBy(asc(runs.id));
}

/** Lists the runs that wait their turn, oldest first. */
export function findKeyWaiters(orm: Orm, key: ConcurrencyKey, limit = Number.MAX_SAFE_INTEGER): Promise<KeyedRun[]> {
  const waits = eq(runs.keyWait, 'waiting');
  return orm.select(columns).from(runs).where(unfinishedWith(key, waits)).orderBy(asc(runs.id)).limit(limit);
}

/** Finds the key that a run waits for, if it waits for one. */
export async function findKeyOfWaiter(orm: Orm, { workspace, id }: RunKey): Promise<ConcurrencyKey | undefined> {
  const [found] = await orm
    .select({ key: runs.concurrencyKey })
    .from(runs)
    .where(and(eq(runs.workspace, workspace), eq(runs.id, id), isNotNull(runs.keyWait)));
  return found?.key ? { workspace, key: found.key } : undefined;
}

export async function countWaitersBefore(orm: Orm, key: ConcurrencyKey, id: string): Promise<number> {
  const [found] = await orm
    .select({ runs: count() })
    .from(runs)
    .where(and(unfinishedWith(key, eq(runs.keyWait, 'waiting')), lt(runs.id, id)));
  return found?.runs ?? 0;
}

/** Finds the run that holds the key or, while the key passes from one run to the next, the run that will. */
export async function findRunWithKey(orm: Orm, key: ConcurrencyKey): Promise<string | undefined> {
  const found = await orm
    .select({ id: runs.id })
    .from(runs)
    .where(unfinishedWith(key, sql`${runs.keyWait} is distinct from 'dropped'`))
    .orderBy(sql`${runs.keyWait} is not null`, asc(runs.id))
    .limit(1);
  return found[0]?.id;
}

/** With null, the run holds the key. The index `runs_key_holder` refuses that if another run does. */
export async function setKeyWait(orm: Orm, key: ConcurrencyKey, ids: string[], keyWait: KeyWait | null): Promise<void> {
  if (ids.length === 0) return;
  const listed = sql`${runs.id} = any (${`{${ids.join()}}`}::text::uuid[])`;
  await orm.update(runs).set({ keyWait }).where(unfinishedWith(key, listed));
}

/** Says whether the run `id` is the run `ancestorId`, or one of its descendants. */
export async function isWithin(orm: Orm, workspace: string, id: string, ancestorId: string): Promise<boolean> {
  let current: string | null | undefined = id;
  while (current && current !== ancestorId) {
    const hasId: SQL | undefined = and(eq(runs.workspace, workspace), eq(runs.id, current));
    current = (await orm.select({ parentId: runs.parentId }).from(runs).where(hasId))[0]?.parentId;
  }
  return current === ancestorId;
}

const selectUnsettled = `
  select workspace, concurrency_key as key from runchart.runs where concurrency_key is not null and finished_at is null
  group by concurrency_key, workspace
  having bool_or(key_wait not in ('waiting', 'dropped')) or (bool_or(key_wait = 'waiting') and not bool_or(key_wait is null))`;

/** Finds the keys that have a new waiter, or that have waiters and no holder. */
export function findUnsettledKeys(database: Database): Promise<ConcurrencyKey[]> {
  return database.prepared(selectUnsettled, []);
}
