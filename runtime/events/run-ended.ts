import { z } from 'zod';
import { defineEvent } from '../contract/plugin.ts';
import type { Run } from '../run.ts';

export const runEnded = defineEvent({
  data: z.object({
    run_id: z.string(),
    template_id: z.string(),
    status: z.enum(['completed', 'failed', 'cancelled']),
    error: z.string().nullish(),
  }),
});

/** What the commit that ends a run writes for this event. `data` is JSON text. */
export function endOf({ identity, snapshot, status }: Run): { templateId: string; depth: number; data: string } {
  const { workspace, id, template, lineage } = identity;
  const templateId = template.definition.id;
  const error = snapshot.context.error ?? undefined;
  const data = JSON.stringify({ run_id: id, template_id: templateId, status, error, workspace_id: workspace });
  return { templateId, depth: lineage.depth, data };
}
