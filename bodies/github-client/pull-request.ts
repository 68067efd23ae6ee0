import { z } from 'zod';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { readValue } from '../step-values.ts';

export const fullName = z
  .string()
  .regex(/^\w[\w.-]{0,99}\/(?!\.\.?$)[\w.-]{1,100}$/, 'Expected owner/name')
  .describe('a name such as "acme/app"');

export const pullNumber = z
  .union([z.number(), z.string().trim().regex(/^\d+$/).transform(Number)])
  .pipe(z.int32().positive())
  .describe("a pull request's number");

export const commitSha = z
  .string()
  .regex(/^[0-9a-f]{40,64}$/)
  .describe("a commit's full hash");

export interface PullRequest {
  fullName: string;
  number: number;
}

export const pullRequestKeys = ['repo_full_name', 'pr_number'];

export function readPullRequest(ctx: BodyContext): PullRequest {
  return { fullName: readValue(ctx, 'repo_full_name', fullName), number: readValue(ctx, 'pr_number', pullNumber) };
}
