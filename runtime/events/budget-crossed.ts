import { z } from 'zod';
import { defineEvent } from '../contract/plugin.ts';
import type { Run } from '../run.ts';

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

/** The event's data, as JSON text, for a run that its budget has just failed. */
export function crossingOf({ identity, snapshot }: Run): string {
  return JSON.stringify({
    scope_type: 'run',
    scope_id: identity.id,
    spent_cents: snapshot.context.costCents,
    budget_cents: identity.template.definition.maxCostCents,
    is_hard_stop: true,
    workspace_id: identity.workspace,
  });
}
