import { z } from 'zod';

export const issueSchema = z
  .object({
    severity: z.enum(['error', 'warning']),
    code: z.string(),
    message: z.string(),
    stepId: z.string().optional(),
    line: z.int().optional(),
    column: z.int().optional(),
    path: z
      .array(z.object({ type: z.string(), stepId: z.string(), route: z.string().optional(), text: z.string() }))
      .optional()
      .describe('On a finding: the shortest list of choices that leads to it'),
  })
  .meta({ id: 'Issue' });
