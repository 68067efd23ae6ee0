// Decides which of a run's checkouts a step works in, from the template and from how far the run has got.
import { isOpen } from '../../machines/chart/context.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import type { ScopeTree } from '../../machines/chart/scope-tree.ts';
import { checkoutBodyKey, equallyNearMessage } from '../../machines/template/nearest-checkout.ts';
import type { Run } from './run.ts';

export type StepCheckout =
  /** With `own`, the step is the checkout, and is about to make it. */
  { type: 'own' | 'nearest'; key: CheckoutKey } | { type: 'ambiguous' | 'failed'; problem: string };

/** This is a checkout's step, and then its items and rounds, the outermost first. Folders are named after it. */
export type CheckoutKey = [stepId: string, ...places: string[]];

export function checkoutKey(scopes: ScopeTree, frame: string, stepId: string): CheckoutKey {
  const places = scopes.chainOf(frame).flatMap((key) => {
    const { step, index } = scopes.parentOf(key) ?? {};
    return { each: `${index}`, repeat: `round${index}`, once: [] }[step?.block?.type ?? 'once'];
  });
  return [stepId, ...places.reverse()];
}

export function checkoutOf({ identity, snapshot }: Run, { frame, step }: StepInstance): StepCheckout | undefined {
  const { chart, checkouts } = identity.template;
  // A dry run makes no worktree.
  if (!checkouts || snapshot.context.dryRun) return undefined;
  const source = identity.template.sourceOf(step);
  if (source.bodyKey === checkoutBodyKey) return { type: 'own', key: checkoutKey(chart.scopes, frame, step.id) };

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
    if (last) return { type: 'nearest', key: checkoutKey(chart.scopes, last.frame, last.step.id) };
  }
  return undefined;
}
