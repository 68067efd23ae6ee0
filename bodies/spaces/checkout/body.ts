import { z } from 'zod';
import type { RepoRow } from '../../../db/repos.ts';
import { type Body, defineBody, outputOf } from '../../../runtime/contract/body.ts';
import type { BodyContext } from '../../../runtime/contract/body-context.ts';
import { StepResult } from '../../../runtime/contract/step-result.ts';
import type { RunCheckouts } from './run-checkouts.ts';

export interface CheckoutServices {
  runCheckouts: RunCheckouts;
  /** Finds a repository by its id or its `owner/name`. It gives a `refusal` if this machine can never reach it. */
  findRepo(ctx: BodyContext, name: string): Promise<RepoRow | { refusal: string }>;
}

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

export const checkout = (services: () => CheckoutServices): Body =>
  defineBody({
    description: 'Makes a git worktree for this run. The steps after it work there.',
    staysOnNode: false,
    config,
    renders: (step) => [step.checkout, step.ref ?? '', step.branch ?? ''],
    writes: ['repo_local_path', 'commit_sha'],
    outputSchema: {
      type: 'object',
      properties: { path: { type: 'string' }, sha: { type: 'string' } },
      required: ['path', 'sha'],
    },
    async run(ctx) {
      const { findRepo, runCheckouts } = services();
      const { config, render } = ctx;
      const path = ctx.workDir();
      const repo = await findRepo(ctx, render(config.checkout));
      if ('refusal' in repo) return StepResult.failed(repo.refusal, { retry: false });
      const sha = await runCheckouts.make(ctx, path, {
        repo,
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
