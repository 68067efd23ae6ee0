import { boolean, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { instant, runchart } from './base.ts';

/** Each has a `path` or a `url`. */
export const repos = runchart.table(
  'repos',
  {
    workspace: text('workspace').notNull(),
    id: text('id').notNull(),
    path: text('path'),
    url: text('url'),
    fullName: text('full_name'),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.id] })],
);

/** A row is written before its folder is made, and outlives its space, so that cleanup finds whatever is on disk. */
export const worktrees = runchart.table(
  'worktrees',
  {
    workspace: text('workspace').notNull(),
    spaceId: uuid('space_id').notNull(),
    repoId: text('repo_id').notNull(),
    /** The folder of the repository that it belongs to. */
    source: text('source').notNull(),
    /** Git has finished making it. */
    ready: boolean('ready').notNull(),
    /** A cleanup had to leave it to a run, so a later one takes it. */
    unwanted: boolean('unwanted').notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.spaceId, table.repoId] })],
);

/** Keeps two nodes out of one folder. A folder belongs to the host, and not to a workspace. */
export const folderLocks = runchart.table('folder_locks', {
  folder: text('folder').primaryKey(),
  holder: uuid('holder').notNull(),
  expiresAt: instant('expires_at').notNull(),
});
