import { showsDiff } from './approval.ts';
import { extrasOf } from './config.ts';
import type { BodyDeclarations } from './declaration.ts';
import type { StepsById } from './graph.ts';
import type { PipelineDefinition, PipelineStep } from './model.ts';
import { checkoutBodyKey, equallyNearMessage, NearestCheckouts } from './nearest-checkout.ts';
import type { Report } from './report.ts';
import { scopesOf } from './scopes.ts';
import { at } from './written.ts';

/**
 * Refuses each step that needs a folder, has no `cwd`, and is equally near to two checkouts, and a diff of none.
 * It warns of a step that follows a checkout on another machine.
 */
export function checkCheckoutChoices(
  definition: PipelineDefinition,
  byId: StepsById,
  bodies: BodyDeclarations,
  report: Report,
): void {
  const hasCheckout = [...byId.values()].some(({ step }) => step.bodyKey === checkoutBodyKey);
  for (const { step, written } of hasCheckout ? [] : byId.values()) {
    if (!showsDiff(step)) continue;
    const message =
      'it shows a diff, which compares a checkout with its first commit. Put a step with checkout before it.';
    report.aboutStep(step.id).error('schema', message, at(written, 'id'));
  }
  if (definition.cwd || !hasCheckout) return;
  const scopes = scopesOf(definition);
  const nearest = new NearestCheckouts(scopes);
  const recorded = new Set(definition.rules.flatMap(({ requires }) => (requires.unchanged ? requires.step : [])));
  for (const step of scopes.flatMap((scope) => scope.all)) {
    if (step.config.cwd || step.config.extras?.cwd || !(recorded.has(step.id) || usesFolder(step, bodies))) continue;
    const [group] = nearest.of(step);
    const read = byId.get(step.id);
    const [nearestId] = nearest.onAnyMachine(step)[0]?.ids ?? [];
    if (read && !group && nearestId !== undefined && !step.config.restore) {
      const message =
        `it does not work in the checkout "${nearestId}", which may be on another machine. ` +
        'Put both inside one block that has runsOn, or hand files on with artifacts and restore.';
      report.aboutStep(step.id).warn('other-machine', message, at(read.written, 'id'));
    }
    if (!group || group.takesLast || group.ids.length === 1 || !read) continue;
    report.aboutStep(step.id).error('schema', `${equallyNearMessage(group.ids)}.`, at(read.written, 'id'));
  }
}

/** A body that takes a `cwd` uses its folder, except a gate that a person answers and that shows no diff. So may one that declares no extras. */
function usesFolder({ kind, bodyKey, config }: PipelineStep, bodies: BodyDeclarations): boolean {
  if (showsDiff({ bodyKey, config }) || config.restore) return true;
  if (config.artifacts && bodyKey !== checkoutBodyKey) return true;
  const body = bodies.get(bodyKey ?? '');
  if (!body || kind === 'trigger' || kind === 'terminal' || (body.asksForAnswer && !config.agentId)) return false;
  return extrasOf(body)?.includes('cwd') ?? true;
}
