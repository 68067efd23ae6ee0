import { z } from 'zod';
import { issueSchema } from '../operations/issue-schema.ts';

/** Describes a `Problem` in the OpenAPI document. It has a file of its own so that a client need not load Zod. */
export const problemSchema = z
  .object({
    title: z.string(),
    status: z.int(),
    code: z.string(),
    detail: z.string(),
    issues: z.array(issueSchema).optional(),
  })
  .meta({ id: 'Problem' });
