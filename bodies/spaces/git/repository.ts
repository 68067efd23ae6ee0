import { existsSync } from 'node:fs';
import { addressOf, ensureClone, refreshClone } from './clone.ts';
import { type Git, GitError, type Reporter } from './git.ts';

/** Refs are resolved in this view of a repository, which `openRepository` brings up to date. */
export interface Repository {
  git: Git;
  /** This is true for the engine's clone of a `url`, and false for a user's own repository, given by `path`. */
  isClone: boolean;
  /** Missing objects are fetched from this address or remote. */
  remote: string | undefined;
  /** Maps full ref names and `HEAD` to object ids. For a clone they are the remote's, and otherwise the user's. */
  refs: Map<string, string>;
}

/** Clones or fetches a repository that has a `url`, or checks one that has none. The caller holds its lock. */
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

/** Refuses a plain folder, from which git would search upwards and find a repository that nobody named. */
export async function checkRepository(git: Git): Promise<void> {
  if (!existsSync(`${git.folder}/.`)) throw new GitError(`There is no folder ${git.folder}`);
  if (existsSync(`${git.folder}/.git`) || (await git.ask('rev-parse', '--git-dir')) === '.') return;
  throw new GitError(`${git.folder} is not the top folder of a git repository`);
}
