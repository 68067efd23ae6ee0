import type { Committer } from '../actor/committer.ts';
import type { Lease } from '../actor/lease.ts';

/** A node that gets no requests makes no commits, so a failed one counts against it only for this long. */
const failedCommitMs = 10_000;

/** Says why this node cannot move runs although its database may answer, if that is so. */
export function healthProblem({ lease, committer }: { lease: Lease; committer: Committer }): string | undefined {
  if (!lease.holds(lease.term)) return 'This node cannot renew its lease';
  const { failedAt } = committer;
  if (failedAt !== undefined && performance.now() - failedAt < failedCommitMs)
    return 'The database does not take writes';
  return undefined;
}
