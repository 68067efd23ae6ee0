import { z } from 'zod';
import { defineEvent, type EventDeclaration } from '../plugin-api.ts';

const text = z.string().min(1);
const id = z.union([text, z.int()]);
const number = z.union([z.int().positive(), z.string().regex(/^\d+$/)]);

/** GitHub's webhook adds these fields to every event below. They are declared so that `check` knows of them. */
const optionalField = z.unknown().optional();
const webhookFields = z.object({
  repo_owner: optionalField,
  repo_name: optionalField,
  repo_full_name: optionalField,
  pr_id: optionalField,
  pr_number: optionalField,
  pr_title: optionalField,
  author: optionalField,
  author_association: optionalField,
});

export const pullRequestEvents: Record<string, EventDeclaration> = {
  ExternalPrDetected: defineEvent({
    data: webhookFields.extend({
      repo_owner: text,
      repo_name: text,
      pr_number: number,
      pr_title: z.string(),
      author: text,
    }),
    dedupKey: (data) => `${data.repo_owner}/${data.repo_name}#${data.pr_number}`,
  }),
  PullRequestPublished: defineEvent({
    data: webhookFields.extend({ pr_id: id, repo_owner: text, repo_name: text }),
    dedupKey: (data) => String(data.pr_id),
  }),
  PullRequestStatusChanged: defineEvent({
    data: webhookFields.extend({
      status: z.enum(['opened', 'reopened', 'approved', 'merged', 'closed']),
      pr_id: id.nullish(),
      repo_full_name: text.nullish(),
      pr_number: number.nullish(),
    }),
    dedupKey({ status, pr_id, repo_full_name, pr_number }) {
      const pullRequest = repo_full_name && pr_number ? `${repo_full_name}#${pr_number}` : pr_id;
      // Two events that name no pull request need not be about the same one.
      return pullRequest ? `${pullRequest} ${status}` : undefined;
    },
  }),
  PrMerged: defineEvent({
    data: webhookFields.extend({ pr_id: id, agent_id: text.nullish() }),
    dedupKey: (data) => String(data.pr_id),
  }),
};
