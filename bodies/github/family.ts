import type { Family } from '../../runtime/contract/family.ts';
import { pullRequestEvents } from './events.ts';
import { readGithubWebhook } from './webhook.ts';

export const github: Family = {
  events: pullRequestEvents,
  webhooks: { github: readGithubWebhook },
};
