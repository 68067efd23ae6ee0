import { z } from 'zod';
import { defineEvent } from '../contract/plugin.ts';

export const runEnded = defineEvent({
  data: z.object({
    run_id: z.string(),
    template_id: z.string(),
    status: z.enum(['completed', 'failed', 'cancelled']),
    error: z.string().nullish(),
    parent_run_id: z.string().nullish(),
  }),
});
