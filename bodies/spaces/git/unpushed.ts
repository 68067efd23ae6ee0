import { createHash } from 'node:crypto';
import type { Git, Reporter } from './git.ts';

/**
 * A branch's fork point is its newest commit that came from the remote or was pushed to it. The commits after it are a
 * run's own work. It is kept in a ref, because a force-push or a deleted branch erases git's own record of it.
 * The name is hashed so that the refs for `fix` and `fix/two` can both exist.
 */
const forkPointRef = (branch: string): string =>
  `refs/runchart/fork-points/${createHash('sha256').update(branch).digest('hex')}`;

export async function setForkPoint(git: Git, branch: string, commit: string): Promise<void> {
  await git.run('update-ref', forkPointRef(branch), commit);
}

/** Advances a local branch's fork point to what its remote-tracking branch shows, and returns it. */
export async function recordForkPoint(git: Git, branch: string): Promise<string | undefined> {
  const refs = [`refs/remotes/origin/${branch}`, `refs/heads/${branch}`];
  const recorded = await git.commitOf(forkPointRef(branch));
  const seen = (await git.ask('merge-base', '--fork-point', ...refs)) ?? (await git.ask('merge-base', ...refs));
  if (!seen || (recorded && (await git.isAncestor(seen, recorded)))) return recorded;
  await setForkPoint(git, branch, seen);
  return seen;
}

/** Tells whether a commit is missing from every remote-tracking branch and from the revisions in `except`. */
export async function isUnpushed(git: Git, commit: string, except: (string | undefined)[]): Promise<boolean> {
  const known = ['--remotes', '--glob=refs/runchart/tags/*', ...except.filter((revision) => revision !== undefined)];
  return (await git.run('rev-list', '--max-count=1', commit, '--not', ...known, '--')) !== '';
}

export interface UnpushedWork {
  commit: string;
  /** This names the place that is about to lose the commit, for the warning. */
  from: string;
  /** Commits that these revisions reach need no saving. */
  except: (string | undefined)[];
}

/** Puts a commit on a branch of its own if nothing else would keep it, and warns that it did. */
export async function saveUnpushed(
  git: Git,
  { commit, from, except }: UnpushedWork,
  reporter: Reporter,
): Promise<void> {
  if (!(await isUnpushed(git, commit, except))) return;
  const branch = `runchart-saved-${commit.slice(0, 12)}`;
  // A later run may have added commits to a branch that was saved before.
  if (!(await git.commitOf(`refs/heads/${branch}`))) await git.run('branch', '--no-track', branch, commit);
  reporter.warn(`Commits of ${from} were never pushed. They are saved on the branch ${branch} in ${git.folder}`);
}
