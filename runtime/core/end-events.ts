// The data of the events that the commit which ends a run publishes. `runtime/events/` declares their schemas.
import type { Run } from './run.ts';

/** Gives the outbox row for `RunEnded`. Its `data` is JSON text. */
export function runEndedRow({ identity, snapshot, status }: Run): { templateId: string; depth: number; data: string } {
  const { workspace, id, template, lineage, parentId } = identity;
  const templateId = template.definition.id;
  const error = snapshot.context.error ?? undefined;
  const data = JSON.stringify({
    run_id: id,
    template_id: templateId,
    status,
    error,
    parent_run_id: parentId,
    workspace_id: workspace,
  });
  return { templateId, depth: lineage.depth, data };
}

/** Gives the data of `BudgetThresholdCrossed` as JSON text, for a run that has just gone over its budget. */
export function budgetCrossedData({ identity, snapshot }: Run): string {
  return JSON.stringify({
    scope_type: 'run',
    scope_id: identity.id,
    spent_cents: snapshot.context.costCents,
    budget_cents: identity.template.definition.maxCostCents,
    is_hard_stop: true,
    workspace_id: identity.workspace,
  });
}
