import { RunchartError } from '../../machines/errors.ts';
import type { PipelineDefinition, PipelineStep } from '../../machines/template/model.ts';
import type { Settings } from '../settings.ts';

/**
 * Refuses a start that is bound to fail for something that the workspace lacks. It is for the built-in templates, which
 * are there before anyone has set the workspace up for them.
 */
export async function requireNeeds(
  { plugins, bodies }: Settings,
  workspace: string,
  definition: PipelineDefinition,
): Promise<void> {
  for (const { bodyKey = '', config } of unavoidableSteps(definition)) {
    // A user's body that replaces a standard one may not have the same needs.
    if (config.continueOnFail || bodies.get(bodyKey) !== plugins.bodies.get(bodyKey)) continue;
    const missing = await plugins.needs.get(bodyKey)?.(workspace, config);
    if (missing)
      throw new RunchartError('not-configured', `The template "${definition.id}" was not started. ${missing}`);
  }
}

/** Lists the steps that no route, `runWhen` or choice of trigger can skip. */
function unavoidableSteps({ steps }: PipelineDefinition): PipelineStep[] {
  const avoidable = new Set<string>();
  const triggerCount = steps.filter(({ kind }) => kind === 'trigger').length;
  const canBeSkipped = ({ kind, config, triggers }: PipelineStep): boolean => {
    if (config.extras?.runWhen) return true;
    if (kind === 'trigger') return triggerCount > 1;
    const hasAvoidableEdge = triggers.some(
      ({ routeKey, sourceStepIds }) => routeKey !== undefined || sourceStepIds.some((id) => avoidable.has(id)),
    );
    return hasAvoidableEdge && kind !== 'join';
  };
  for (let size = -1; size !== avoidable.size; ) {
    size = avoidable.size;
    for (const step of steps.filter(canBeSkipped)) avoidable.add(step.id);
  }
  return steps.filter(({ id }) => !avoidable.has(id));
}
