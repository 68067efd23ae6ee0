import { and, asc, eq, getTableColumns, gt, type SQL, sql } from 'drizzle-orm';
import { type Batch, type Orm, readBatch, type SpaceKey } from '../plugin-api.ts';
import { findings, sentReviews } from './tables.ts';
import type { FindingStatus } from './values.ts';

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

/** The batch is ordered oldest first. */
export function readFindings(
  orm: Orm,
  space: SpaceKey,
  after: string | undefined,
  limit: number,
): Promise<Batch<FindingRow>> {
  const wanted = and(inSpace(space), after ? gt(findings.id, after) : undefined);
  return readBatch(getTableColumns(findings), asc(findings.id), limit, (fields) =>
    orm.select(fields).from(findings).where(wanted),
  );
}

/** The list is ordered oldest first. */
export function listFindings(orm: Orm, space: SpaceKey, { id }: { id?: string } = {}): Promise<FindingRow[]> {
  return orm
    .select()
    .from(findings)
    .where(and(inSpace(space), id ? eq(findings.id, id) : undefined))
    .orderBy(findings.id);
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
