import { z } from 'zod';
import { RunchartError } from '../../machines/errors.ts';
import { valueAt } from '../../machines/lookup.ts';
import type { GivenEvent, WebhookReader } from '../../runtime/contract/plugin.ts';

const pullRequestPayload = z.object({
  repository: z.object({ name: z.string(), full_name: z.string(), owner: z.object({ login: z.string() }) }),
  pull_request: z.object({
    // Text, where it is too large for a double.
    id: z.union([z.number(), z.string()]),
    number: z.number(),
    title: z.string(),
    user: z.object({ login: z.string() }).nullish(),
    author_association: z.string().optional(),
    draft: z.boolean().nullish(),
    merged: z.boolean().nullish(),
  }),
});

type PullRequest = z.infer<typeof pullRequestPayload>['pull_request'];
type Reading = (pullRequest: PullRequest) => { type: string; data?: object }[];

const status = (value: string): ReturnType<Reading>[number] => ({
  type: 'PullRequestStatusChanged',
  data: { status: value },
});
const published = { type: 'PullRequestPublished' };

/** By GitHub's event and action. */
const readings = new Map<string, Reading>([
  [
    'pull_request.opened',
    ({ draft }) => [{ type: 'ExternalPrDetected' }, ...(draft ? [] : [published]), status('opened')],
  ],
  ['pull_request.ready_for_review', () => [published]],
  ['pull_request.reopened', () => [status('reopened')]],
  ['pull_request.closed', ({ merged }) => (merged ? [status('merged'), { type: 'PrMerged' }] : [status('closed')])],
  ['pull_request_review.submitted', () => [status('approved')]],
]);

/** The pull-request events that a delivery from GitHub stands for. */
export const readGithubWebhook: WebhookReader = ({ event, payload }): GivenEvent[] => {
  const action = valueAt(payload, 'action');
  const reading = typeof action === 'string' && readings.get(`${event}.${action}`);
  if (!reading || (event === 'pull_request_review' && valueAt(payload, 'review.state') !== 'approved')) return [];

  const parsed = pullRequestPayload.safeParse(payload);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    throw new RunchartError('invalid-input', `The payload is not GitHub's "${event}". ${problems.join('; ')}`);
  }
  const { repository, pull_request: pullRequest } = parsed.data;
  const common = {
    repo_owner: repository.owner.login,
    repo_name: repository.name,
    repo_full_name: repository.full_name,
    pr_id: String(pullRequest.id),
    pr_number: pullRequest.number,
    pr_title: pullRequest.title,
    // GitHub's own name for an account that was deleted.
    author: pullRequest.user?.login ?? 'ghost',
    author_association: pullRequest.author_association,
  };
  return reading(pullRequest).map(({ type, data }) => ({ type, data: { ...common, ...data } }));
};
