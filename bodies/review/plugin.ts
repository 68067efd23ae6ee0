import { githubPlugin } from '../github/index.ts';
import { definePlugin, packageFile, spacesPlugin } from '../plugin-api.ts';
import { comment } from './comment.ts';
import { finalize } from './finalize.ts';
import { Findings } from './findings.ts';
import { findingOperations } from './operations.ts';
import type { ReviewServices } from './services.ts';
import { findings, sentReviews } from './tables.ts';
import { reviewTools } from './tools.ts';

export const reviewPlugin = definePlugin<ReviewServices, unknown, typeof findingOperations>({
  name: 'review',
  requires: [spacesPlugin, githubPlugin],
  tables: [findings, sentReviews],
  templates: [
    { file: packageFile('bodies/review/templates/cross_review.yaml') },
    { file: packageFile('bodies/review/templates/pr_review.yaml') },
    { file: packageFile('bodies/review/templates/pr_triage.yaml') },
    { file: packageFile('bodies/review/templates/ticket_to_pr.yaml') },
  ],
  bodies: (services) => ({ 'prReview.comment': comment(services), 'prReview.finalize': finalize(services) }),
  operations: findingOperations,
  tools: ({ findings }) => reviewTools(findings),
  open(host) {
    const { orm } = host.database;
    const findings = new Findings(orm);
    return { services: { findings, spaces: host.servicesOf(spacesPlugin).spaces, orm } };
  },
});
