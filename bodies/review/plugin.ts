import type { Orm } from '../../db/database.ts';
import { findings, sentReviews } from '../../db/schema/review.ts';
import { definePlugin } from '../../runtime/contract/plugin.ts';
import { githubPlugin } from '../github/plugin.ts';
import { packageFile } from '../package-file.ts';
import { spacesPlugin } from '../spaces/plugin.ts';
import type { Spaces } from '../spaces/spaces.ts';
import { comment } from './comment.ts';
import { finalize } from './finalize.ts';
import { Findings } from './findings.ts';
import { reviewTools } from './tools.ts';

export interface ReviewServices {
  findings: Findings;
  spaces: Spaces;
  orm: Orm;
}

export const reviewPlugin = definePlugin<ReviewServices>({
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
  tools: ({ findings }) => reviewTools(findings),
  open(host) {
    const { orm } = host.database;
    const findings = new Findings(orm);
    return { services: { findings, spaces: host.servicesOf(spacesPlugin).spaces, orm } };
  },
});
