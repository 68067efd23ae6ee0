import { namesConflict } from './branch-names.ts';
import type { Reporter } from './git.ts';
import type { Repository } from './repository.ts';
import { isUnpushed, recordForkPoint, saveUnpushed, setForkPoint } from './unpushed.ts';
import { branchesInUse } from './worktree-records.ts';

export interface BranchRequest {
  name: string;
  /** This is the commit that the name resolved to. It is undefined if the name is unknown. */
  resolved: string | undefined;
  /** Returns the commit at which a new branch starts. */
  defaultCommit(): Promise<string>;
  /** The branch is put at `resolved`, whatever it holds now. */
  exact?: boolean;
}

export interface PreparedBranch {
  commit: string;
  isNew: boolean;
  /** If the branch cannot be checked out, this says why, and the worktree is detached at `commit`. */
  obstacle?: string;
}

/** This reflog message marks a branch that only copies `origin`'s, and that nobody has moved since. */
const copyMessage = 'runchart: copied from origin';

/** Makes or moves the local branch on which a worktree will commit. Unpushed commits are kept or saved. */
export async function prepareBranch(
  repository: Repository,
  request: BranchRequest,
  reporter: Reporter,
): Promise<PreparedBranch> {
  const { git, isClone, refs } = repository;
  const { name, exact } = request;
  const branches = await git.refs('refs/heads/');
  const local = branches.get(name);
  const tipOf = isClone ? tipInClone : tipInUserRepository;
  const existing = exact ? request.resolved : await tipOf(repository, request, local, reporter);
  const prepared = { commit: existing ?? (await request.defaultCommit()), isNew: !existing };

  const inUse = await branchesInUse(git);
  if (inUse.has(name)) return { ...prepared, obstacle: `${name} is checked out elsewhere` };
  const conflicting = [...branches].filter(([other]) => namesConflict(name, other));
  const blocking = conflicting.find(([other]) => !isClone || inUse.has(other));
  if (blocking) return { ...prepared, obstacle: `git cannot have both ${name} and the branch ${blocking[0]}` };
  if (prepared.commit === local) return prepared;

  const replaced: [string, string][] = local ? [[name, local]] : conflicting;
  for (const [branch, commit] of isClone || exact ? replaced : []) {
    const except = [isClone ? await recordForkPoint(git, branch) : undefined, prepared.commit];
    await saveUnpushed(git, { commit, from: `the branch ${branch}`, except }, reporter);
    if (branch !== name) await git.run('update-ref', '-d', `refs/heads/${branch}`, commit);
  }
  const message = prepared.commit === refs.get(`refs/remotes/origin/${name}`) ? copyMessage : 'runchart: checked out';
  // With the old value given, this fails if someone has committed in the meantime.
  await git.run('update-ref', '--create-reflog', '-m', message, `refs/heads/${name}`, prepared.commit, local ?? '');
  if (isClone) await setForkPoint(git, name, prepared.commit);
  return prepared;
}

/** The remote's tip is used, unless the local branch only adds unpushed commits to it. */
async function tipInClone(
  { git }: Repository,
  { name, resolved: remote }: BranchRequest,
  local: string | undefined,
  reporter: Reporter,
): Promise<string | undefined> {
  if (!local || local === remote) return remote;
  const forkPoint = await recordForkPoint(git, name);
  if (!remote) {
    if (!(await isUnpushed(git, local, [forkPoint]))) return undefined;
    reporter.log(`The remote has no branch ${name}. The one here has unpushed commits of an earlier run`);
    return local;
  }
  // A force-push back to an older commit also leaves the local branch ahead, by the commits that were dropped.
  const shared = forkPoint && (await git.ask('merge-base', forkPoint, local));
  const isRewound = shared && !(await git.isAncestor(shared, remote));
  if (isRewound || !(await git.isAncestor(remote, local))) return remote;
  reporter.warn(`The branch ${name} is ahead of the remote's ${remote}, by unpushed commits of an earlier run`);
  return local;
}

/** A user's branch is taken as it is. Only an untouched copy that an earlier run made follows `origin`. */
async function tipInUserRepository(
  { git, refs }: Repository,
  { name, resolved }: BranchRequest,
  local: string | undefined,
  reporter: Reporter,
): Promise<string | undefined> {
  const tracking = refs.get(`refs/remotes/origin/${name}`);
  if (!local || !tracking || local === tracking) return resolved;
  const lastMove = await git.ask('log', '--walk-reflogs', '--max-count=1', '--format=%gs', `refs/heads/${name}`, '--');
  if (lastMove === copyMessage) return tracking;
  if (!(await git.isAncestor(tracking, local))) {
    reporter.warn(`The branch ${name} in ${git.folder} lacks commits of origin/${name}, and is used as it is`);
  }
  return local;
}
