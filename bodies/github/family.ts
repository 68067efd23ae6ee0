import type { Family } from '../../runtime/contract/family.ts';
import { pullRequestEvents } from './events.ts';
import { githubRequest } from './request.ts';
import { readGithubWebhook } from './webhook.ts';

export const github: Family = {
  bodies: () => ({ 'github.request': githubRequest }),
  events: pullRequestEvents,
  webhooks: { github: readGithubWebhook },
};
