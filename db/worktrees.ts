import { and, eq, inArray, lt, or, type SQL, sql } from 'drizzle-orm';
import type { Orm } from './database.ts';
import { folderLocks, worktrees } from './schema/repos.ts';
import type { SpaceKey } from './spaces.ts';

export type WorktreeRow = typeof worktrees.$inferSelect;

const inSpace = ({ workspace, spaceId }: SpaceKey): SQL | undefined =>
  and(eq(worktrees.workspace, workspace), eq(worktrees.spaceId, spaceId));

export function listWorktrees(orm: Orm, workspace: string, spaceIds: string[]): Promise<WorktreeRow[]> {
  return orm
    .select()
    .from(worktrees)
    .where(and(eq(worktrees.workspace, workspace), inArray(worktrees.spaceId, spaceIds)))
    .orderBy(worktrees.repoId);
}

export function worktreesOfAllWorkspaces(orm: Orm): Promise<WorktreeRow[]> {
  return orm.select().from(worktrees);
}

export async function saveWorktree(orm: Orm, worktree: WorktreeRow): Promise<void> {
  await orm
    .insert(worktrees)
    .values(worktree)
    .onConflictDoUpdate({ target: [worktrees.workspace, worktrees.spaceId, worktrees.repoId], set: worktree });
}

export async function markUnwanted(orm: Orm, space: SpaceKey): Promise<void> {
  await orm.update(worktrees).set({ unwanted: true }).where(inSpace(space));
}

export async function deleteWorktree(orm: Orm, worktree: WorktreeRow): Promise<void> {
  await orm.delete(worktrees).where(and(inSpace(worktree), eq(worktrees.repoId, worktree.repoId)));
}

/** Takes or renews the lock, on the database's clock. Gives false while another holds it. */
export async function lockFolder(orm: Orm, folder: string, holder: string, ms: number): Promise<boolean> {
  const held = { holder, expiresAt: sql`now() + make_interval(secs => ${ms / 1000})` };
  const taken = await orm
    .insert(folderLocks)
    .values({ folder, ...held })
    .onConflictDoUpdate({
      target: folderLocks.folder,
      set: held,
      setWhere: or(eq(folderLocks.holder, holder), lt(folderLocks.expiresAt, sql`now()`)),
    })
    .returning({ folder: folderLocks.folder });
  return taken.length > 0;
}

export async function unlockFolder(orm: Orm, folder: string, holder: string): Promise<void> {
  await orm.delete(folderLocks).where(and(eq(folderLocks.folder, folder), eq(folderLocks.holder, holder)));
}
