import { z } from 'zod';
import { findSpaceByKey, findTicketSpaces } from '../../db/spaces.ts';
import { asText, type JsonObject, own } from '../../machines/json.ts';
import { type Body, defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { fullName, type PullRequest, pullNumber } from '../github/pull-request.ts';
import { checkValue } from '../step-values.ts';
import type { SpaceServices } from './plugin.ts';
import { pullRequestKey } from './spaces.ts';
import { Sweep } from './sweep.ts';

type Target = { ticketId: string } | { pullRequest: PullRequest } | { spaceId: string };

export const cleanup = (services: () => SpaceServices): Body =>
  defineBody({
    description:
      'Removes the worktrees of a ticket, a pull request or a space. With none, reconciles records and disk.',
    config: z.object({ extras: z.object({}) }),
    supportsDryRun: true,
    async run(ctx) {
      const sweep = new Sweep(ctx, services());
      const target = targetIn(ctx.input) ?? targetIn(ctx.state);
      if (!target) await sweep.reconcile();
      else if (!('spaceId' in target)) {
        for (const id of await spacesOf(ctx, services(), target)) await sweep.clear(id, { withFolder: false });
      } else if (await sweep.mayClear(target.spaceId)) await sweep.clear(target.spaceId, { withFolder: true });
      ctx.log(sweep.summary);
      return StepResult.ok({ mutatedState: outputOf(ctx.config, sweep.summary) });
    },
  });

function targetIn(values: JsonObject): Target | undefined {
  const text = (key: string): string => asText(own(values, key));
  if (text('ticket_id')) return { ticketId: text('ticket_id') };
  if (text('repo_full_name') && text('pr_number')) {
    const name = checkValue('repo_full_name', own(values, 'repo_full_name'), fullName);
    return { pullRequest: { fullName: name, number: checkValue('pr_number', own(values, 'pr_number'), pullNumber) } };
  }
  // The id is also a folder's name, and the database would take it in either case.
  return text('space_id') ? { spaceId: text('space_id').toLowerCase() } : undefined;
}

async function spacesOf(
  { workspaceId }: BodyContext,
  { orm }: SpaceServices,
  target: Exclude<Target, { spaceId: string }>,
): Promise<string[]> {
  if ('ticketId' in target) return (await findTicketSpaces(orm, workspaceId, target.ticketId)).map(({ id }) => id);
  const space = await findSpaceByKey(orm, workspaceId, pullRequestKey(target.pullRequest));
  return space ? [space.id] : [];
}
