// An approval is for one run, also where it was given in a template that the run called.
import { keptBeforeNewWork, takesApproval } from '../machines/chart/ask-again.ts';
import type { IndexedStep } from '../machines/chart/chart-step.ts';
import type { Seed } from '../machines/chart/events.ts';
import { RunchartError } from '../machines/errors.ts';
import type { TemplateVersion } from './core/template-version.ts';
import type { RunStore } from './run.ts';

/** Refuses a fork that would go on from such an approval. Asking again would run the whole child, which the caller must choose. */
export async function refuseCalledApprovals(
  { catalog }: RunStore,
  workspace: string,
  template: TemplateVersion,
  { kept, entry }: { kept: Seed; entry: string },
): Promise<void> {
  const seen = new Set<string>();
  const callsApproval = async (caller: TemplateVersion, steps: readonly IndexedStep[]): Promise<boolean> => {
    for (const step of steps) {
      const { bodyKey, config } = caller.sourceOf(step);
      const id = bodyKey === 'flow.callPipeline' && config.extras?.templateId;
      if (typeof id !== 'string' || seen.has(id)) continue;
      seen.add(id);
      const head = await catalog.head(workspace, id).catch(unlessDeleted);
      const called = head && (await catalog.version(workspace, id, head.version));
      const all = called?.chart.scopes.steps ?? [];
      if (called && (all.some(takesApproval) || (await callsApproval(called, all)))) return true;
    }
    return false;
  };
  const { scopes } = template.chart;
  for (const step of keptBeforeNewWork(scopes, kept, entry)) {
    if (!(await callsApproval(template, step.block ? scopes.stepsWithin(step.id) : [step]))) continue;
    const message = `The step "${step.id}" calls a template that asks for an approval, which is for one run. Fork from "${step.id}", to ask again`;
    throw new RunchartError('conflict', message);
  }
}

function unlessDeleted(error: unknown): undefined {
  if (!(error instanceof RunchartError && error.code === 'not-found')) throw error;
}
