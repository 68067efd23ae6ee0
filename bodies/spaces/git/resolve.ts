import { GitError, type Reporter } from './git.ts';
import { fetchObjects, listRemote } from './remote.ts';
import type { Repository } from './repository.ts';

export interface ResolvedRef {
  kind: 'branch' | 'tag' | 'ref' | 'commit';
  /** This is a branch's or tag's short name, another ref's full name, or a commit's id as it was given. */
  name: string;
  commit: string;
}

const fullId = /^([0-9a-f]{40}|[0-9a-f]{64})$/i;
const shortId = /^[0-9a-f]{4,63}$/i;
/** Git itself abbreviates to seven digits or more. A shorter name, such as a ticket's number, can match by chance. */
const minSafeIdLength = 7;

export const looksLikeCommit = (name: string): boolean => shortId.test(name) && name.length >= minSafeIdLength;

/** Returns the tip of the remote's default branch, or the `HEAD` of a user's repository. An empty one has neither. */
export async function resolveDefault(repository: Repository): Promise<string | undefined> {
  const id = repository.refs.get('HEAD');
  return id && fetchCommit(repository, id, 'HEAD');
}

/**
 * Finds the commit that a branch, tag, full ref or commit id names. No branch is made or moved. It returns undefined
 * for an unknown name that could become a new branch, and throws for an unknown full ref or full commit id.
 */
export async function resolveRef(
  repository: Repository,
  name: string,
  reporter: Reporter,
): Promise<ResolvedRef | undefined> {
  if (fullId.test(name))
    return { kind: 'commit', name, commit: await fetchCommit(repository, name.toLowerCase(), name) };

  const found = candidatesFor(repository, name).find(({ ref }) => repository.refs.has(ref));
  if (found) {
    const { kind, ref } = found;
    if (kind === 'branch' && repository.refs.has(`refs/tags/${name}`)) {
      reporter.warn(`${name} is both a branch and a tag. The branch is used. For the tag, write refs/tags/${name}`);
    }
    return { kind, name: found.name, commit: await fetchCommit(repository, repository.refs.get(ref) as string, ref) };
  }
  if (name.startsWith('refs/')) return resolveAtRemote(repository, name);
  // `git describe` ends its names with the id of the commit.
  const id = /-\d+-g([0-9a-f]{7,})$/.exec(name)?.[1] ?? name;
  const resolved = shortId.test(id) ? await resolveShortId(repository, id, reporter) : undefined;
  if (!resolved && id !== name)
    throw new GitError(`${name} names the commit ${id}, which the repository does not have`);
  return resolved;
}

type Candidate = Omit<ResolvedRef, 'commit'> & { ref: string };

/** Lists the refs that a name may mean, best first. As in `git checkout`, a branch comes before a tag. */
function candidatesFor({ isClone }: Repository, name: string): Candidate[] {
  const inFull = (ref: string): Candidate[] => {
    const [, namespace, short = ''] = /^refs\/(heads|tags|remotes\/origin)\/(.+)$/s.exec(ref) ?? [];
    if (namespace === 'tags') return [{ kind: 'tag', name: short, ref }];
    if (namespace === 'heads') {
      const refs = isClone ? [ref] : [ref, `refs/remotes/origin/${short}`];
      return refs.map((each) => ({ kind: 'branch', name: short, ref: each }));
    }
    // A clone's `origin/main` is `refs/heads/main` at the remote.
    if (namespace && isClone)
      return [{ kind: 'ref', name: ref, ref: short === 'HEAD' ? short : `refs/heads/${short}` }];
    return [{ kind: 'ref', name: ref, ref }];
  };
  const prefixes = name.startsWith('refs/') ? [''] : ['refs/heads/', 'refs/tags/', 'refs/', 'refs/remotes/'];
  return prefixes.flatMap((prefix) => inFull(prefix + name));
}

/** A user's repository does not hold refs such as `refs/pull/7/head`, so its remote is asked for them. */
async function resolveAtRemote(repository: Repository, ref: string): Promise<ResolvedRef> {
  const { git, isClone, remote } = repository;
  const id = !isClone && remote && (await listRemote(git, remote)).refs.get(ref);
  if (!id) throw new GitError(`The repository has no ref ${ref}`);
  return { kind: 'ref', name: ref, commit: await fetchCommit(repository, id, ref) };
}

async function resolveShortId(
  repository: Repository,
  name: string,
  reporter: Reporter,
): Promise<ResolvedRef | undefined> {
  const { git, refs } = repository;
  const prefix = name.toLowerCase();
  const commits = new Set<string>();
  // Unlike a plain `rev-parse`, this never takes the name for a local branch.
  for (const id of (await git.run('rev-parse', `--disambiguate=${prefix}`)).split('\n').filter(Boolean)) {
    const commit = await git.commitOf(id);
    if (commit) commits.add(commit);
  }
  // A remote cannot be asked for a short id, but it lists the tips of refs that are not fetched, such as pull requests.
  for (const [ref, id] of refs) if (id.startsWith(prefix)) commits.add(await fetchCommit(repository, id, ref));

  const [commit, other] = commits;
  if (other) throw new GitError(`${name} is ambiguous: it could be ${[...commits].join(' or ')}. Give more digits`);
  if (!commit) return undefined;
  if (!looksLikeCommit(name)) reporter.warn(`${name} was taken for the start of the commit ${commit}`);
  return { kind: 'commit', name, commit };
}

/** Returns the commit that an object id leads to, and fetches the object if it is missing. */
async function fetchCommit({ git, remote }: Repository, id: string, name: string): Promise<string> {
  const known = await git.commitOf(id);
  if (known) return known;
  if (remote) {
    await fetchObjects(git, remote, [id]).catch((cause: unknown) => {
      if (!(cause instanceof GitError)) throw cause;
      throw new GitError(`${name} could not be fetched. ${cause.message}`, { cause });
    });
  }
  const commit = await git.commitOf(id);
  if (!commit) throw new GitError(`${name} is not a commit of the repository`);
  return commit;
}
