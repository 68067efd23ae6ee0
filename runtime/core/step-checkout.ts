// Decides which of a run's checkouts a step works in, from the template and from how far the run has got.
import { createHash } from 'node:crypto';
import { isOpen } from '../../machines/chart/context.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import type { ScopeTree } from '../../machines/chart/scope-tree.ts';
import { checkoutBodyKey, equallyNearMessage } from '../../machines/template/nearest-checkout.ts';
import type { Run } from './run.ts';

/** A checkout is named by its folder among the run's checkouts. */
export type StepCheckout =
  /** The step is the checkout, and is about to make that folder. */
  | { type: 'own'; name: string }
  | { type: 'nearest'; name: string; stepId: string }
  | { type: 'ambiguous' | 'failed'; problem: string };

/** Returns the name of a checkout's folder, such as `code`, `code.2` in an item or `code.round3`. Runs depend on it. */
export function checkoutName(scopes: ScopeTree, frame: string, stepId: string): string {
  const places = scopes.chainOf(frame).flatMap((key) => {
    const { step, index } = scopes.parentOf(key) ?? {};
    return { each: `${index}`, repeat: `round${index}`, once: [] }[step?.block?.type ?? 'once'];
  });
  // Any other id gets a hash, because it may hold a slash, or differ from another only in a case that the disk ignores.
  const base = /^\w[\w-]{0,59}$/.test(stepId) && stepId === stepId.toLowerCase() ? stepId : hashedName(stepId);
  return [base, ...places.reverse()].join('.');
}

function hashedName(id: string): string {
  return `${id.replace(/\W/g, '_').slice(0, 40)}+${createHash('sha256').update(id).digest('hex').slice(0, 8)}`;
}

export function checkoutOf({ identity, snapshot }: Run, { frame, step }: StepInstance): StepCheckout | undefined {
  const { chart, checkouts } = identity.template;
  // A dry run makes no worktree.
  if (!checkouts || snapshot.context.dryRun) return undefined;
  const source = identity.template.sourceOf(step);
  if (source.bodyKey === checkoutBodyKey) return { type: 'own', name: checkoutName(chart.scopes, frame, step.id) };

  const view = chart.viewFrom(snapshot, frame);
  for (const { ids, takesLast } of checkouts.of(source)) {
    const paths = ids.map((id) => ({ id, path: view.locate(id) }));
    const completed = paths.flatMap(({ id, path }) => {
      const found = path.at(-1);
      return found?.step.id === id && !found.step.block && found.record.status === 'completed' ? found : [];
    });
    if (!takesLast) {
      if (completed.length > 1) return { type: 'ambiguous', problem: equallyNearMessage(ids) };
      // A checkout that was skipped is passed over. After one that failed, any other folder would be the wrong one.
      const failed = paths.find(
        ({ id, path }) =>
          !completed.some((each) => each.step.id === id) &&
          path.at(-1)?.record.status !== 'skipped' &&
          path.some(({ record }) => record.status === 'failed' || isOpen(record)),
      );
      if (failed) return { type: 'failed', problem: `the checkout "${failed.id}" did not complete` };
    }
    const last = completed.toSorted((a, b) => (a.record.finishedAt ?? 0) - (b.record.finishedAt ?? 0)).at(-1);
    if (last)
      return { type: 'nearest', name: checkoutName(chart.scopes, last.frame, last.step.id), stepId: last.step.id };
  }
  return undefined;
}
