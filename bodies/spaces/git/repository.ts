import { existsSync } from 'node:fs';
import { addressOf, ensureClone, refreshClone } from './clone.ts';
import { type Git, GitError, type Reporter } from './git.ts';

/** Holds a repository and its refs, as they were when `openRepository` read them. */
export interface Repository {
  git: Git;
  /** This is true for the engine's clone of a `url`, and false for a user's own repository, given by `path`. */
  isClone: boolean;
  /** Missing objects are fetched from this address or remote. */
  remote: string | undefined;
  /** Maps full ref names and `HEAD` to object ids. For a clone they are the remote's, and otherwise the user's. */
  refs: Map<string, string>;
}

/** Clones or fetches the repository at `url`, or checks the local one if there is no `url`. The caller must hold its lock. */
export async function openRepository(git: Git, url: string | null, reporter: Reporter): Promise<Repository> {
  if (url) {
    await ensureClone(git, url);
    const remote = addressOf(git, url);
    return { git, isClone: true, remote, refs: (await refreshClone(git, remote, reporter)).refs };
  }
  await checkRepository(git);
  const refs = new Map([...(await git.refs('refs/'))].map(([name, id]) => [`refs/${name}`, id]));
  const head = await git.commitOf('HEAD');
  if (head) refs.set('HEAD', head);
  return { git, isClone: false, remote: (await git.ask('config', 'remote.origin.url')) && 'origin', refs };
}

/** Throws unless the folder is the top of a repository. Otherwise git could silently use one in a parent folder. */
export async function checkRepository(git: Git): Promise<void> {
  if (!existsSync(`${git.folder}/.`)) throw new GitError(`There is no folder ${git.folder}`);
  if (existsSync(`${git.folder}/.git`) || (await git.ask('rev-parse', '--git-dir')) === '.') return;
  throw new GitError(`${git.folder} is not the top folder of a git repository`);
}
