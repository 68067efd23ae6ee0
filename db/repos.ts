import { and, desc, eq, gt, or, sql } from 'drizzle-orm';
import type { Orm } from './database.ts';
import { repos } from './schema/repos.ts';

export type RepoRow = typeof repos.$inferSelect;

/** By its id, or else by its name on GitHub, where case does not count. */
export async function findRepo(orm: Orm, workspace: string, name: string): Promise<RepoRow | undefined> {
  const [row] = await orm
    .select()
    .from(repos)
    .where(
      and(
        eq(repos.workspace, workspace),
        or(eq(repos.id, name), eq(sql`lower(${repos.fullName})`, name.toLowerCase())),
      ),
    )
    .orderBy(desc(eq(repos.id, name)), repos.id)
    .limit(1);
  return row;
}

export function listRepos(
  orm: Orm,
  workspace: string,
  { after, limit }: { after?: string; limit?: number } = {},
): Promise<RepoRow[]> {
  const all = orm
    .select()
    .from(repos)
    .where(and(eq(repos.workspace, workspace), after ? gt(repos.id, after) : undefined))
    .orderBy(repos.id);
  return limit === undefined ? all : all.limit(limit);
}

export function reposOfAllWorkspaces(orm: Orm): Promise<RepoRow[]> {
  return orm.select().from(repos);
}

/** Gives whether it is new. */
export async function saveRepo(orm: Orm, repo: RepoRow): Promise<boolean> {
  const added = await orm.insert(repos).values(repo).onConflictDoNothing().returning({ id: repos.id });
  if (added.length > 0) return true;
  await orm
    .update(repos)
    .set(repo)
    .where(and(eq(repos.workspace, repo.workspace), eq(repos.id, repo.id)));
  return false;
}

export async function deleteRepo(orm: Orm, workspace: string, id: string): Promise<void> {
  await orm.delete(repos).where(and(eq(repos.workspace, workspace), eq(repos.id, id)));
}
