import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { copyFolder } from '../../../runtime/contract/copy-folder.ts';
import { removeFolder } from '../../../runtime/contract/remove-folder.ts';
import type { Git, Reporter } from './git.ts';
import { fetchObjects } from './remote.ts';
import type { Repository } from './repository.ts';
import { listSubmodules } from './submodules.ts';
import { addWorktree, startRef } from './worktree.ts';

/**
 * Makes a worktree, on no branch, that has another's commit, index and files, ignored ones too. A plain copy would
 * share the original's `HEAD` and index, because `.git` is only a pointer to them.
 */
export async function copyWorktree(
  repository: Pick<Repository, 'git' | 'isClone'>,
  { from, to, submodules }: { from: string; to: string; submodules: boolean },
  reporter: Reporter,
): Promise<void> {
  const { git } = repository;
  const original = git.in(from);
  const originalSubmodules = await listSubmodules(original);
  // The worktree begins at the commit that was checked out, since later ones may name submodule commits that no remote has.
  const commit = (await original.commitOf(startRef)) ?? (await original.run('rev-parse', 'HEAD'));
  await addWorktree(repository, { folder: to, commit, submodules }, reporter);
  const copies = [to, ...(await listSubmodules(git.in(to))).map(({ folder }) => folder)];
  for (const { folder } of originalSubmodules) {
    const target = join(to, relative(from, folder));
    if (copies.includes(target)) continue;
    // A step has set up this submodule, so the copy needs a repository for it too.
    await git.run('clone', '--quiet', '--no-checkout', '--', folder, target);
    copies.push(target);
  }

  await removeFiles(to, copies);
  await copyFolder(from, to, (target) => basename(target) === '.git' && existsSync(target));
  for (const folder of copies) {
    const source = join(from, relative(to, folder));
    if (existsSync(join(source, '.git'))) await copyHeadAndIndex(git.in(source), git.in(folder));
    else await removeFolder(join(folder, '.git'));
  }
}

/** Empties a folder, but keeps the `.git` of each of the `repositories` in it. */
async function removeFiles(folder: string, repositories: readonly string[]): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    if (repositories.some((each) => `${each}/`.startsWith(`${path}/`))) await removeFiles(path, repositories);
    else if (name !== '.git') await removeFolder(path);
  }
}

async function copyHeadAndIndex(source: Git, target: Git): Promise<void> {
  const head = await source.run('rev-parse', 'HEAD');
  if (!(await target.commitOf(head))) await fetchObjects(target, source.folder, [head]);
  await target.run('update-ref', '--no-deref', 'HEAD', head);
  await target.run('read-tree', '--empty');
  await target.runWithInput(await source.run('ls-files', '--stage', '-z'), 'update-index', '-z', '--index-info');
  await target.ask('update-index', '-q', '--refresh');
}
