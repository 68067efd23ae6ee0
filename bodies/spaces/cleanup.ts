import { z } from 'zod';
import { findSpaceByKey, findTicketSpaces } from '../../db/spaces.ts';
import { asText, type JsonObject, own } from '../../machines/json.ts';
import { type Body, defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { fullName, type PullRequest, pullNumber } from '../github-client/pull-request.ts';
import { checkValue } from '../step-values.ts';
import { Cleaner } from './cleaner.ts';
import type { SpaceServices } from './services.ts';
import { pullRequestKey } from './spaces.ts';

type Target = { ticketId: string } | { pullRequest: PullRequest } | { spaceId: string };

export const cleanup = (services: () => SpaceServices): Body =>
  defineBody({
    description:
      'Removes the worktrees of a ticket, a pull request or a space. With none, reconciles records and disk.',
    config: z.object({ extras: z.object({}) }),
    supportsDryRun: true,
    async run(ctx) {
      const cleaner = new Cleaner(ctx, services());
      const target = readTarget(ctx.input) ?? readTarget(ctx.state);
      if (!target) await cleaner.reconcile();
      else if (!('spaceId' in target)) {
        for (const id of await findSpaceIds(ctx, services(), target))
          await cleaner.removeSpace(id, { withFolder: false });
      } else if (await cleaner.canRemoveSpace(target.spaceId))
        await cleaner.removeSpace(target.spaceId, { withFolder: true });
      ctx.log(cleaner.summary);
      return StepResult.ok({ mutatedState: outputOf(ctx.config, cleaner.summary) });
    },
  });

function readTarget(values: JsonObject): Target | undefined {
  const text = (key: string): string => asText(own(values, key));
  if (text('ticket_id')) return { ticketId: text('ticket_id') };
  if (text('repo_full_name') && text('pr_number')) {
    const name = checkValue('repo_full_name', own(values, 'repo_full_name'), fullName);
    return { pullRequest: { fullName: name, number: checkValue('pr_number', own(values, 'pr_number'), pullNumber) } };
  }
  // The id is also a folder's name, so it is put in lower case. The database would accept either case.
  return text('space_id') ? { spaceId: text('space_id').toLowerCase() } : undefined;
}

async function findSpaceIds(
  { workspaceId }: BodyContext,
  { orm }: SpaceServices,
  target: Exclude<Target, { spaceId: string }>,
): Promise<string[]> {
  if ('ticketId' in target) return (await findTicketSpaces(orm, workspaceId, target.ticketId)).map(({ id }) => id);
  const space = await findSpaceByKey(orm, workspaceId, pullRequestKey(target.pullRequest));
  return space ? [space.id] : [];
}
