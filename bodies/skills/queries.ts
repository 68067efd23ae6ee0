import { and, asc, eq, getTableColumns, gt, ne, or, type SQL, sql } from 'drizzle-orm';
import { type Batch, type Orm, readBatch } from '../plugin-api.ts';
import { skills } from './tables.ts';

export type SkillRow = typeof skills.$inferSelect;
export type SkillHead = Omit<SkillRow, 'files'>;

const isSkill = (workspace: string, slug: string): SQL | undefined =>
  and(eq(skills.workspace, workspace), eq(skills.slug, slug));

export async function findSkill(orm: Orm, workspace: string, slug: string): Promise<SkillRow | undefined> {
  return (await orm.select().from(skills).where(isSkill(workspace, slug)))[0];
}

const { files: _, ...head } = getTableColumns(skills);

export function listSkills(orm: Orm, workspace: string): Promise<SkillHead[]> {
  return orm.select(head).from(skills).where(eq(skills.workspace, workspace)).orderBy(skills.slug);
}

export function readSkills(
  orm: Orm,
  workspace: string,
  after: string | undefined,
  limit: number,
): Promise<Batch<SkillHead>> {
  const wanted = and(eq(skills.workspace, workspace), after ? gt(skills.slug, after) : undefined);
  return readBatch(head, asc(skills.slug), limit, (fields) => orm.select(fields).from(skills).where(wanted));
}

/** Returns whether anything changed. */
export async function saveSkill(orm: Orm, skill: SkillRow): Promise<boolean> {
  const written = await orm
    .insert(skills)
    .values(skill)
    .onConflictDoUpdate({
      target: [skills.workspace, skills.slug],
      set: skill,
      setWhere: or(ne(skills.hash, skill.hash), sql`${skills.origin} <> excluded.origin`),
    })
    .returning({ slug: skills.slug });
  return written.length > 0;
}

/** Does nothing if the skill has other files by now. */
export async function saveScan(
  orm: Orm,
  { workspace, slug, hash }: SkillHead,
  scan: Pick<SkillRow, 'verdict' | 'findings' | 'scannedAt'>,
): Promise<void> {
  await orm
    .update(skills)
    .set(scan)
    .where(and(isSkill(workspace, slug), eq(skills.hash, hash)));
}

export async function deleteSkill(orm: Orm, workspace: string, slug: string): Promise<void> {
  await orm.delete(skills).where(isSkill(workspace, slug));
}
