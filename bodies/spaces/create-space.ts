import { mkdir } from 'node:fs/promises';
import { z } from 'zod';
import { listRepos } from '../../db/repos.ts';
import { recordUse, type SpaceRow } from '../../db/spaces.ts';
import { spaceModes } from '../../db/values/spaces.ts';
import { asText } from '../../machines/json.ts';
import { type Body, defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { scalar } from '../config-fields.ts';
import { type PullRequest, pullRequestKeys, readPullRequest } from '../github-client/pull-request.ts';
import type { Checkout } from './checkouts.ts';
import { checkBranchName } from './git/branch-names.ts';
import { Git } from './git/git.ts';
import type { PullCommits } from './git/pull.ts';
import type { SpaceServices } from './services.ts';
import { defaultThread, pullRequestKey } from './spaces.ts';

const unused = z.unknown().optional().describe('From Control Center exports. It has no effect.');

const config = z.object({
  repoIds: z
    .array(z.string())
    .nullish()
    .describe('Each is "id" or "id@ref", and becomes a git worktree. A ref is a branch, tag or commit.'),
  extras: z.object({
    allRepos: z.boolean().nullish().describe('Checks out every repository of the workspace.'),
    pr: z.boolean().nullish().describe("Opens the pull request's one shared space, at its current head."),
    submodules: z
      .boolean()
      .nullish()
      .describe('Checks out submodules. Default true, unless a pull request changes .gitmodules.'),
    mode: z.enum(spaceModes).nullish().describe('Only in "chat" may agents edit. Default "review".'),
    spaceName: scalar.nullish().describe("The space's name."),
    createConversation: z.boolean().nullish().describe('Starts a thread, as pipeline_conversation_id.'),
    conversationTitle: scalar.nullish().describe("That thread's title."),
    pathOutputKey: z.string().min(1).nullish().describe("Gets the one checkout's folder, or else the space's."),
    ...{ agentIds: unused, awaitReady: unused, readyTimeoutMs: unused },
  }),
});
type Context = BodyContext<z.infer<typeof config>>;

export const createSpace = (services: () => SpaceServices): Body =>
  defineBody({
    description: 'Opens a space for agents to work in, with a git worktree of each repository that it names.',
    config,
    outputKey: 'pipeline_space_id',
    reads: ({ extras }) => (extras.pr ? pullRequestKeys : []),
    renders: ({ repoIds, extras }) => [...(repoIds ?? []), asText(extras.spaceName), asText(extras.conversationTitle)],
    writes: ({ repoIds, extras }) => [
      'space_repo_paths',
      ...(extras.pr || extras.allRepos || repoIds?.length === 1 ? ['repo_local_path'] : []),
      ...(extras.pr ? ['pr_head_sha', 'pr_base_sha'] : []),
      ...(extras.createConversation ? ['pipeline_conversation_id'] : []),
      ...(extras.pathOutputKey ? [extras.pathOutputKey] : []),
    ],
    async run(ctx) {
      const { spaces, checkouts, folders, orm } = services();
      const { extras } = ctx.config;
      const pullRequest = extras.pr ? readPullRequest(ctx) : undefined;
      const wanted = await requestedCheckouts(ctx, services(), pullRequest);
      const space = await openSpace(ctx, services(), pullRequest);
      const key = { workspace: ctx.workspaceId, spaceId: space.id };
      await recordUse(orm, key, ctx.runId);

      const folder = folders.ofSpace(space.id);
      let pull: PullCommits | undefined;
      await folders.lock(folder, ctx.signal, async () => {
        await mkdir(folder, { recursive: true });
        const submodules = extras.submodules ?? undefined;
        for (const checkout of wanted) pull = (await checkouts.open(ctx, space, { ...checkout, submodules })) ?? pull;
      });

      const paths = wanted.map(({ repo }) => [repo.id, folders.ofWorktree({ ...key, repoId: repo.id })] as const);
      const only = paths.length === 1 ? paths[0]?.[1] : undefined;
      const title = ctx.render(asText(extras.conversationTitle)) || defaultThread;
      return StepResult.ok({
        mutatedState: {
          space_repo_paths: Object.fromEntries(paths),
          repo_local_path: only,
          pr_head_sha: pull?.head,
          pr_base_sha: pull?.base,
          pipeline_conversation_id: extras.createConversation ? await spaces.thread(key, title) : undefined,
          ...(extras.pathOutputKey && { [extras.pathOutputKey]: only ?? folder }),
          ...outputOf(ctx.config, space.id),
        },
      });
    },
  });

/** Lists the checkouts that the step asks for. Every name is checked before anything is made. */
async function requestedCheckouts(
  ctx: Context,
  { repos, orm }: SpaceServices,
  pullRequest: PullRequest | undefined,
): Promise<Checkout[]> {
  const wanted = new Map<string, Checkout>();
  for (const repo of ctx.config.extras.allRepos ? await listRepos(orm, ctx.workspaceId) : []) {
    wanted.set(repo.id, { repo });
  }
  for (const entry of (ctx.config.repoIds ?? []).map((text) => ctx.render(text))) {
    // A branch may hold an `@` itself, and an optional input that was left out gives empty text.
    const [name, ...rest] = entry.split('@');
    if (!name) continue;
    const repo = await repos.require(ctx.workspaceId, name);
    const ref = rest.join('@') || undefined;
    if (ref) await checkBranchName(new Git(ctx.home, ctx.signal, ctx.engineSecret), ref);
    const other = wanted.get(repo.id)?.ref;
    if (other && other !== ref) throw new Error(`A space has one checkout of "${repo.id}", and repoIds asks for two`);
    wanted.set(repo.id, { repo, ref });
  }
  if (pullRequest) {
    const repo = await repos.require(ctx.workspaceId, pullRequest.fullName);
    wanted.set(repo.id, { repo, pullRequest });
  }
  return [...wanted.values()];
}

async function openSpace(
  ctx: Context,
  { spaces }: SpaceServices,
  pullRequest: PullRequest | undefined,
): Promise<SpaceRow> {
  const { spaceName, mode } = ctx.config.extras;
  const space = await spaces.open({
    workspace: ctx.workspaceId,
    key: pullRequest ? pullRequestKey(pullRequest) : `step ${ctx.idempotencyKey}`,
    name:
      ctx.render(asText(spaceName)) ||
      (pullRequest ? `${pullRequest.fullName}#${pullRequest.number}` : ctx.template.id),
    mode: mode ?? 'review',
    ticketId: asText(ctx.read('ticket_id')) || null,
    repoFullName: pullRequest?.fullName,
    prNumber: pullRequest?.number,
  });
  if (space.mode !== (mode ?? 'review'))
    ctx.log(`The space keeps the mode ${space.mode}, in which it was first opened`);
  return space;
}
