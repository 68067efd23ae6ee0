import type { Orm } from '../../db/database.ts';
import type { Family } from '../../runtime/contract/family.ts';
import { toolbox } from '../agents/toolbox.ts';
import { spaceFamily } from '../spaces/family.ts';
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

export const reviewFamily: Family<ReviewServices> = {
  bodies: (services) => ({ 'prReview.comment': comment(services), 'prReview.finalize': finalize(services) }),
  open(host) {
    const { orm } = host.database;
    const findings = new Findings(orm);
    for (const [name, tool] of Object.entries(reviewTools(findings))) host.servicesOf(toolbox).set(name, tool);
    return { services: { findings, spaces: host.servicesOf(spaceFamily).spaces, orm } };
  },
};
