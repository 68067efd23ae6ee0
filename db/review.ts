import { and, eq, gt, type SQL, sql } from 'drizzle-orm';
import type { Lineage } from '../machines/commit.ts';
import type { Orm } from './database.ts';
import { findings, sentReviews } from './schema/review.ts';
import { runs } from './schema/runs.ts';
import { tasks } from './schema/tasks.ts';
import type { SpaceKey } from './spaces.ts';
import type { FindingStatus } from './values/review.ts';

export type FindingRow = typeof findings.$inferSelect;
export type SentReview = Omit<typeof sentReviews.$inferSelect, 'sentAt'>;

const inSpace = ({ workspace, spaceId }: SpaceKey): SQL | undefined =>
  and(eq(findings.workspace, workspace), eq(findings.spaceId, spaceId));

/** Gives the finding that has this key, which is the new one only if there was none. */
export async function ensureFinding(orm: Orm, finding: typeof findings.$inferInsert): Promise<FindingRow> {
  const { priority, confidence } = finding;
  const [row] = await orm
    .insert(findings)
    .values(finding)
    .onConflictDoUpdate({ target: [findings.key, findings.workspace, findings.spaceId], set: { priority, confidence } })
    .returning();
  return row as FindingRow;
}

/** Oldest first. */
export function listFindings(
  orm: Orm,
  space: SpaceKey,
  { id, after, limit }: { id?: string; after?: string; limit?: number } = {},
): Promise<FindingRow[]> {
  const all = orm
    .select()
    .from(findings)
    .where(and(inSpace(space), id ? eq(findings.id, id) : undefined, after ? gt(findings.id, after) : undefined))
    .orderBy(findings.id);
  return limit === undefined ? all : all.limit(limit);
}

export async function confirmFinding(orm: Orm, space: SpaceKey, id: string, agentId: string): Promise<void> {
  await orm
    .update(findings)
    .set({ confirmedBy: sql`array_append(array_remove(${findings.confirmedBy}, ${agentId}), ${agentId})` })
    .where(and(inSpace(space), eq(findings.id, id)));
}

export async function setFindingStatus(orm: Orm, space: SpaceKey, id: string, status: FindingStatus): Promise<void> {
  await orm
    .update(findings)
    .set({ status })
    .where(and(inSpace(space), eq(findings.id, id)));
}

export interface Descent {
  id: string;
  parentId: string | null;
  lineage: Lineage;
}

/** The run, then its parent, and so on up. */
export async function descentOf(orm: Orm, workspace: string, runId: string): Promise<Descent[]> {
  const [run] = await orm
    .select({ id: runs.id, parentId: runs.parentId, lineage: runs.lineage })
    .from(runs)
    .where(and(eq(runs.workspace, workspace), eq(runs.id, runId)));
  if (!run) return [];
  return [run, ...(run.parentId ? await descentOf(orm, workspace, run.parentId) : [])];
}

/** The steps of a run that have started a task or a child. */
export async function delegatingSteps(orm: Orm, workspace: string, runId: string): Promise<string[]> {
  const withTasks = await orm
    .selectDistinct({ step: tasks.stepId })
    .from(tasks)
    .where(and(eq(tasks.workspace, workspace), eq(tasks.runId, runId)));
  const children = await orm
    .select({ lineage: runs.lineage })
    .from(runs)
    .where(and(eq(runs.workspace, workspace), eq(runs.parentId, runId)));
  return [...withTasks, ...children.map(({ lineage }) => lineage)].flatMap(({ step }) => step ?? []);
}

const isSent = ({ workspace, runId, key }: SentReview): SQL | undefined =>
  and(eq(sentReviews.workspace, workspace), eq(sentReviews.runId, runId), eq(sentReviews.key, key));

export async function noteSent(orm: Orm, review: SentReview): Promise<void> {
  const now = { sentAt: sql`now()` };
  await orm
    .insert(sentReviews)
    .values({ ...review, ...now })
    .onConflictDoUpdate({ target: [sentReviews.workspace, sentReviews.runId, sentReviews.key], set: now });
}

export async function forgetSent(orm: Orm, review: SentReview): Promise<void> {
  await orm.delete(sentReviews).where(isSent(review));
}

/** On the database's clock, since another node may have sent it. */
export async function wasSentWithin(orm: Orm, review: SentReview, seconds: number): Promise<boolean> {
  const recent = gt(sentReviews.sentAt, sql`now() - make_interval(secs => ${seconds})`);
  return (await orm.$count(sentReviews, and(isSent(review), recent))) > 0;
}
