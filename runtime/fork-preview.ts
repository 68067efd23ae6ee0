import { hasSettled } from '../machines/chart/context.ts';
import type { Seed } from '../machines/chart/events.ts';
import type { ScopeTree } from '../machines/chart/scope-tree.ts';
import type { RunKey } from '../machines/commit.ts';
import type { ForkPreview } from '../machines/run.ts';
import { checkoutsToCopy } from './checkouts.ts';
import type { ForkRequest } from './fork.ts';
import { planFork, readOriginal } from './fork-plan.ts';
import type { StartParts } from './start.ts';

/** Says what a fork would keep if it were made now. It changes nothing. */
export async function previewFork(parts: StartParts, key: RunKey, request: ForkRequest): Promise<ForkPreview> {
  const { template, kept, copiesFolder } = await planFork(parts, await readOriginal(parts, key), request, {});
  const checkouts = template.checkouts ? checkoutsToCopy(parts.settings.home, key.id, template, kept) : [];
  return {
    templateVersion: template.version,
    steps: plansOf(template.chart.scopes, kept),
    copiesFolder,
    copiedCheckouts: [...new Set(checkouts.map(({ stepId }) => stepId))],
  };
}

/** Triggers and handlers are left out, since the first do no work and the second always run anew. */
function plansOf({ root }: ScopeTree, kept: Seed): ForkPreview['steps'] {
  return root.steps.all.flatMap(({ id, index, kind, handler }): ForkPreview['steps'] => {
    const record = kept.steps[index];
    if (kind === 'trigger' || handler) return [];
    if (record && hasSettled(record)) return [{ id, plan: record.status === 'skipped' ? 'skipped' : 'kept' }];
    return [{ id, plan: record?.block ? 'resumed' : 'run' }];
  });
}
