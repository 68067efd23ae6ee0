import { z } from 'zod';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { commitSha, type PullRequest } from './pull-request.ts';

/** What a pull request is to be merged into. */
export interface PullBase {
  /** The target branch. Once the pull request is closed it is left out, since it may by then contain the change. */
  branch?: string;
  /** The commit that GitHub has recorded for the target branch. */
  sha: string;
}

const pullSchema = z.object({ state: z.string(), base: z.object({ ref: z.string(), sha: commitSha }) });

/** Asks GitHub for a pull request's base. Returns undefined if the remote is not on GitHub and no API is configured. */
export async function findPullBase(
  ctx: BodyContext,
  { fullName, number }: PullRequest,
  remoteUrl: string,
): Promise<PullBase | undefined> {
  // The host may be an alias from the user's SSH configuration, such as `github-work`.
  const isOnGitHub = /^(\w+:\/\/)?[^/:]*github[^/:]*[/:]/i.test(remoteUrl.replace(/[^/]*@/, ''));
  if (!isOnGitHub && !process.env.GITHUB_API_URL) return undefined;
  const { GitHub } = await import('./client.ts');
  const { state, base } = pullSchema.parse(await new GitHub(ctx).request(`GET /repos/${fullName}/pulls/${number}`, {}));
  return { branch: state === 'open' ? base.ref : undefined, sha: base.sha };
}
