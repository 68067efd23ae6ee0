import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { BodyContext, GitHub, Orm } from '../plugin-api.ts';
import {
  type Body,
  commitSha,
  defineBody,
  GitHubError,
  pullRequestKeys,
  readPullRequest,
  readValue,
  StepResult,
  someText,
  withGitHub,
} from '../plugin-api.ts';
import { forgetSent, noteSent, wasSentWithin } from './queries.ts';
import type { ReviewServices } from './services.ts';

const reviewsPath = '/repos/{owner}/{repo}/pulls/{pull_number}/reviews';
const maxBodyLength = 65_536;
/** GitHub gives up on a request after ten seconds, so a review that is not listed by this time never will be. */
const maxProcessingSeconds = 12;

const reviewSchema = z.object({
  id: z.union([z.number(), z.string()]),
  body: z.string().nullish(),
  submitted_at: z.string().nullish(),
});
type Review = z.infer<typeof reviewSchema>;

export const comment = (services: () => ReviewServices): Body =>
  defineBody({
    description: 'Posts consolidated_findings on the pull request, once, as a review that only comments. Ends the run.',
    config: z.object({ extras: z.object({}) }),
    reads: [...pullRequestKeys, 'consolidated_findings'],
    writes: ['comment_review_id', 'commented_at'],
    endsRun: true,
    ...withGitHub(async (ctx, github) => {
      const review = await postOnce(ctx, github, services().orm);
      const commentedAt = new Date(review.submitted_at ?? ctx.now()).toISOString();
      return StepResult.terminal({ mutatedState: { comment_review_id: review.id, commented_at: commentedAt } });
    }),
  });

/** GitHub takes no idempotency key, so the review carries a hidden marker, by which a later attempt finds it. */
async function postOnce(ctx: BodyContext, github: GitHub, orm: Orm): Promise<Review> {
  const { fullName, number } = readPullRequest(ctx);
  const [owner, repo] = fullName.split('/');
  const params = { owner, repo, pull_number: number };
  // The marker comes first, because an unclosed code block in the findings would make it visible.
  const marker = `<!-- runchart ${ctx.idempotencyKey} -->`;
  const body = truncate(`${marker}\n\n${readValue(ctx, 'consolidated_findings', someText)}`, ctx.runId);
  // Without a commit, GitHub attaches the review to the latest one, which may have been pushed after the review began.
  const commit = ctx.read('pr_head_sha') ? readValue(ctx, 'pr_head_sha', commitSha) : undefined;
  const sendKey = { workspace: ctx.workspaceId, runId: ctx.runId, key: ctx.idempotencyKey };

  const findPosted = async (): Promise<Review | undefined> => {
    for await (const { items } of github.pages(`GET ${reviewsPath}`, params)) {
      const posted = items.map((item) => reviewSchema.parse(item)).find((review) => review.body?.startsWith(marker));
      if (posted) return posted;
    }
    return undefined;
  };

  // A review that an interrupted attempt sent may not be listed yet, so this polls until it would be.
  for (;;) {
    const mayYetAppear = await wasSentWithin(orm, sendKey, maxProcessingSeconds);
    const posted = await findPosted();
    if (posted) return posted;
    if (!mayYetAppear) break;
    await sleep(1000, undefined, { signal: ctx.signal });
  }
  try {
    const request = { ...params, event: 'COMMENT', body, commit_id: commit };
    return reviewSchema.parse(await github.request(`POST ${reviewsPath}`, request, () => noteSent(orm, sendKey)));
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    if (error.wasRefused) await forgetSent(orm, sendKey);
    const posted = !error.wasRefused && (await findPosted());
    if (posted) return posted;
    throw error;
  }
}

function truncate(body: string, runId: string): string {
  if (body.length <= maxBodyLength) return body;
  const note = `\n\n… Cut to fit GitHub's limit. The whole text is in the run ${runId}.`;
  return body.slice(0, maxBodyLength - note.length).replace(/\p{Cs}$/u, '') + note;
}
