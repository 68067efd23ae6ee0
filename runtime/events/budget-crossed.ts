import { z } from 'zod';
import { defineEvent } from '../contract/plugin.ts';

export const budgetCrossed = defineEvent({
  data: z.object({
    scope_type: z.string().min(1),
    scope_id: z.string().min(1),
    spent_cents: z.number(),
    budget_cents: z.number(),
    is_hard_stop: z.boolean(),
  }),
  dedupKey: (data) => `${data.scope_type} ${data.scope_id}`,
});
