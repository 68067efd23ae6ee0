import { z } from 'zod';
import type { GivenEvent, WebhookReader } from '../plugin-api.ts';
import { RunchartError, valueAt } from '../plugin-api.ts';

const pullRequestPayload = z.object({
  repository: z.object({ name: z.string(), full_name: z.string(), owner: z.object({ login: z.string() }) }),
  pull_request: z.object({
    // An id that is too large for a number arrives as text.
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
type EventMapper = (pullRequest: PullRequest) => { type: string; data?: object }[];

const statusChanged = (value: string): ReturnType<EventMapper>[number] => ({
  type: 'PullRequestStatusChanged',
  data: { status: value },
});
const published = { type: 'PullRequestPublished' };

/** Each key is the name of GitHub's event, a dot, and its action. */
const mappers = new Map<string, EventMapper>([
  [
    'pull_request.opened',
    ({ draft }) => [{ type: 'ExternalPrDetected' }, ...(draft ? [] : [published]), statusChanged('opened')],
  ],
  ['pull_request.ready_for_review', () => [published]],
  ['pull_request.reopened', () => [statusChanged('reopened')]],
  [
    'pull_request.closed',
    ({ merged }) => (merged ? [statusChanged('merged'), { type: 'PrMerged' }] : [statusChanged('closed')]),
  ],
  ['pull_request_review.submitted', () => [statusChanged('approved')]],
]);

/** Translates a webhook delivery from GitHub into pull-request events. */
export const readGithubWebhook: WebhookReader = ({ event, payload }): GivenEvent[] => {
  const action = valueAt(payload, 'action');
  const toEvents = typeof action === 'string' && mappers.get(`${event}.${action}`);
  if (!toEvents || (event === 'pull_request_review' && valueAt(payload, 'review.state') !== 'approved')) return [];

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
    // GitHub shows a deleted account as "ghost".
    author: pullRequest.user?.login ?? 'ghost',
    author_association: pullRequest.author_association,
  };
  return toEvents(pullRequest).map(({ type, data }) => ({ type, data: { ...common, ...data } }));
};
