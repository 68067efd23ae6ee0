import { z } from 'zod';
import { type Body, defineBody, outputOf } from '../../../runtime/contract/body.ts';
import { StepResult } from '../../../runtime/contract/step-result.ts';
import type { SpaceServices } from '../services.ts';

const config = z.object({
  checkout: z.string().describe("The repository's id or owner/name."),
  ref: z.string().optional().describe('A branch, a tag, a commit or a full ref. Default: the default branch.'),
  branch: z.string().optional().describe('The branch to commit on. Without it, the worktree is on no branch.'),
  extras: z.object({
    submodules: z
      .boolean()
      .nullish()
      .describe('Checks out submodules. Default true, unless a pull request changes .gitmodules.'),
  }),
});

export const checkout = (services: () => SpaceServices): Body =>
  defineBody({
    description: 'Makes a git worktree for this run. The steps after it work there.',
    config,
    renders: (step) => [step.checkout, step.ref ?? '', step.branch ?? ''],
    writes: ['repo_local_path', 'commit_sha'],
    outputSchema: {
      type: 'object',
      properties: { path: { type: 'string' }, sha: { type: 'string' } },
      required: ['path', 'sha'],
    },
    async run(ctx) {
      const { repos, runCheckouts } = services();
      const { config, render } = ctx;
      const path = ctx.workDir();
      const sha = await runCheckouts.make(ctx, path, {
        repo: await repos.require(ctx.workspaceId, render(config.checkout)),
        // An optional input that was left out renders empty.
        ref: render(config.ref ?? '') || undefined,
        branch: render(config.branch ?? '') || undefined,
        submodules: config.extras.submodules ?? undefined,
      });
      return StepResult.ok({
        mutatedState: { repo_local_path: path, commit_sha: sha, ...outputOf(config, { path, sha }) },
      });
    },
  });
