// These queries serve the people and agents who work on tasks: they list them, claim them and add subtasks.
import { and, asc, desc, eq, getTableColumns, isNotNull, isNull, lt, type SQL, sql } from 'drizzle-orm';
import type { JsonObject } from '../machines/json.ts';
import { type Batch, readBatch } from './batch.ts';
import type { Orm } from './database.ts';
import { tasks } from './schema/tasks.ts';
import type { TaskStatus } from './values/tasks.ts';

export type TaskRow = typeof tasks.$inferSelect;
type TaskKey = Pick<TaskRow, 'workspace' | 'id'>;

const theTask = ({ workspace, id }: TaskKey): SQL | undefined => and(eq(tasks.workspace, workspace), eq(tasks.id, id));
const isOpen = eq(tasks.status, 'open');

export interface TaskQuery {
  status?: TaskStatus;
  assignee?: string;
  runId?: string;
  before?: string;
  limit: number;
}

/** Lists tasks, newest first. */
export function listTasks(orm: Orm, workspace: string, query: TaskQuery): Promise<Batch<TaskRow>> {
  const { status, assignee, runId, before, limit } = query;
  const wanted = and(
    eq(tasks.workspace, workspace),
    runId === undefined ? isNotNull(tasks.runId) : eq(tasks.runId, runId),
    status === undefined ? undefined : eq(tasks.status, status),
    assignee === undefined ? undefined : eq(tasks.assignee, assignee),
    before === undefined ? undefined : lt(tasks.id, before),
  );
  return readBatch(getTableColumns(tasks), desc(tasks.id), limit, (fields) =>
    orm.select(fields).from(tasks).where(wanted),
  );
}

/** Counts the tasks of all of a step's attempts, with their subtasks, in the item or round that `place` names. */
export function countTasksOfStep(
  orm: Orm,
  { workspace, runId, stepId, place }: { workspace: string; runId: string; stepId: string; place?: string },
): Promise<number> {
  const inPlace = place === undefined ? undefined : eq(placeOfTask, place);
  return orm.$count(
    tasks,
    and(eq(tasks.workspace, workspace), eq(tasks.runId, runId), eq(tasks.stepId, stepId), inPlace),
  );
}

/** Lists a step's tasks, oldest first. With `places`, it lists only those whose place matches that expression. */
export function tasksOfStep(
  orm: Orm,
  { workspace, runId, stepId }: { workspace: string; runId: string; stepId: string },
  places?: string,
): Promise<TaskRow[]> {
  const inPlaces = places === undefined ? undefined : sql`${placeOfTask} ~ ${places}`;
  const ofStep = and(eq(tasks.workspace, workspace), eq(tasks.runId, runId), eq(tasks.stepId, stepId), inPlaces);
  return orm.select().from(tasks).where(ofStep).orderBy(asc(tasks.id));
}

/** A request is matched as text, because PostgreSQL's JSON operators refuse one that holds a NUL. */
export const placeOfTask = sql<string | null>`substring(${tasks.request} from '^[{]"place":"([0-9.]+)"')`;

/** Lists these tasks and their subtasks, oldest first. */
export function tasksWithSubtasks(orm: Orm, workspace: string, ids: readonly string[]): Promise<TaskRow[]> {
  const listed = sql`any(${`{${ids.join(',')}}`}::text[])`;
  const wanted = and(eq(tasks.workspace, workspace), sql`(${tasks.id} = ${listed} or ${tasks.parentId} = ${listed})`);
  return orm.select().from(tasks).where(wanted).orderBy(asc(tasks.id));
}

export async function statusOfTask(orm: Orm, task: TaskKey): Promise<TaskStatus | undefined> {
  return (await orm.select({ status: tasks.status }).from(tasks).where(theTask(task)))[0]?.status;
}

export async function findTaskByToken(orm: Orm, tokenHash: string): Promise<TaskRow | undefined> {
  return (await orm.select().from(tasks).where(eq(tasks.tokenHash, tokenHash)))[0];
}

/**
 * Claims a task, which invalidates its earlier token. Returns undefined if the task has ended, or if it is already
 * claimed and `takeOver` is not set.
 */
export async function claimTask(
  orm: Orm,
  task: TaskKey,
  claim: { claimedBy: string; tokenHash: string },
  takeOver: boolean,
): Promise<TaskRow | undefined> {
  const free = and(theTask(task), isOpen, takeOver ? undefined : isNull(tasks.claimedBy));
  return (await orm.update(tasks).set(claim).where(free).returning())[0];
}

/** Adds fields, such as the id of the agent's session, to an open task's request. */
export async function amendRequest(orm: Orm, task: TaskKey & { request: object }, fields: JsonObject): Promise<void> {
  await orm
    .update(tasks)
    .set({ request: { ...task.request, ...fields } })
    .where(and(theTask(task), isOpen));
}

/** Removes the session's id from a task's request, and returns it. In a transaction, only one caller gets it. */
export async function takeSession(orm: Orm, task: TaskKey): Promise<string | undefined> {
  const [row] = await orm.select({ request: tasks.request }).from(tasks).where(theTask(task)).for('update');
  const { sessionId, ...request } = row?.request ?? {};
  if (typeof sessionId !== 'string') return undefined;
  await orm.update(tasks).set({ request }).where(theTask(task));
  return sessionId;
}

/** Counts one more refused answer to a task, and returns the new total. */
export async function countRefusedAnswer(orm: Orm, task: TaskKey): Promise<number> {
  const [row] = await orm
    .update(tasks)
    .set({ refusedAnswers: sql`${tasks.refusedAnswers} + 1` })
    .where(theTask(task))
    .returning({ count: tasks.refusedAnswers });
  return row?.count ?? 0;
}

/**
 * Returns the parent's subtask with this assignee and prompt, adding it if there is none. Returns undefined if the
 * parent has ended. Call it in a transaction: it locks the parent, so that neither its end nor a second caller can
 * interfere.
 */
export async function ensureSubtask(
  orm: Orm,
  parentKey: TaskKey,
  wanted: { id: string; assignee: string; request: JsonObject },
): Promise<TaskRow | undefined> {
  const [parent] = await orm
    .select()
    .from(tasks)
    .where(and(theTask(parentKey), isOpen))
    .for('update');
  if (!parent) return undefined;
  const { workspace, id: parentId, runId, stepId, attempt } = parent;
  const earlier = await orm
    .select()
    .from(tasks)
    .where(and(eq(tasks.workspace, workspace), eq(tasks.parentId, parentId), eq(tasks.assignee, wanted.assignee)));
  const same = earlier.find(({ request }) => request?.prompt === wanted.request.prompt);
  const row = { ...wanted, workspace, parentId, runId, stepId, attempt, status: 'open' as const };
  return same ?? (await orm.insert(tasks).values(row).returning())[0];
}
