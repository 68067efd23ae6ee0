import { definePlugin, packageFile } from '../plugin-api.ts';
import { pullRequestEvents } from './events.ts';
import { githubRequest } from './request.ts';
import { readGithubWebhook } from './webhook.ts';

export const githubPlugin = definePlugin({
  name: 'github',
  templates: [
    { file: packageFile('bodies/github/templates/external_pr_welcome.yaml') },
    { file: packageFile('bodies/github/templates/pr_digest.yaml') },
    { file: packageFile('bodies/github/templates/pre_merge_gate.yaml') },
    { file: packageFile('bodies/github/templates/release_notes.yaml') },
  ],
  bodies: () => ({ 'github.request': githubRequest }),
  events: pullRequestEvents,
  webhooks: { github: readGithubWebhook },
});
