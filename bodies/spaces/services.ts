import type { Orm } from '../../db/database.ts';
import type { RunCheckouts } from './checkout/run-checkouts.ts';
import type { Checkouts } from './checkouts.ts';
import type { Folders } from './folders.ts';
import type { Repos } from './repos.ts';
import type { Spaces } from './spaces.ts';

export interface SpaceServices {
  spaces: Spaces;
  repos: Repos;
  /** These are the worktrees of spaces, and `runCheckouts` are those of `checkout` steps. */
  checkouts: Checkouts;
  runCheckouts: RunCheckouts;
  folders: Folders;
  orm: Orm;
  /** A plugin that stores something about repositories adds a function here that deletes it. */
  beforeRepoDeleted: ((repo: { workspace: string; repoId: string }) => Promise<void>)[];
}
