// Relates a step that has `continues` to the step whose conversation it goes on with.
import { findStep, type StepsById } from './graph.ts';
import type { PipelineDefinition } from './model.ts';
import type { Report } from './report.ts';
import { type Scope, scopesAround, scopesOf } from './scopes.ts';
import { show } from './wording.ts';
import { at } from './written.ts';

type Blocks = Scope['type'][];

/** Returns the blocks around both steps, and those around the continued step alone, each outermost first. */
export function blocksAround(
  definition: PipelineDefinition,
  stepId: string,
  continuedId: string,
): { shared: Blocks; further: Blocks } {
  return compareScopes(scopesByStep(definition), stepId, continuedId);
}

export function checkContinues(definition: PipelineDefinition, byId: StepsById, templateReport: Report): void {
  let scopes: Map<string, Scope> | undefined;
  for (const { step, config } of byId.values()) {
    const id = step.config.continues;
    if (id === undefined) continue;
    const report = templateReport.aboutStep(step.id);
    const place = at(config, 'continues');
    const continued = findStep({ id, place }, byId, report)?.step;
    if (!continued) continue;
    scopes ??= scopesByStep(definition);
    const { shared, further } = compareScopes(scopes, step.id, id);
    if ((continued.config.agentId ?? continued.config.teamId) === undefined) {
      report.error('schema', `continues must name a step that has an agent, and ${show(id)} has none.`, place);
    } else if (id === step.id && !shared.includes('repeat')) {
      report.error('schema', 'only a step in a repeat can continue itself. Name an earlier step.', place);
    } else if (further.includes('each')) {
      const message = `${show(id)} has a conversation for each item, so only a step in the same each can continue it.`;
      report.error('schema', message, place);
    }
  }
}

/** A loop of one step shares its id with that step, so blocks are left out. */
function scopesByStep(definition: PipelineDefinition): Map<string, Scope> {
  return new Map(
    scopesOf(definition).flatMap((scope) =>
      scope.all.filter((step) => step.inner === undefined).map(({ id }) => [id, scope] as const),
    ),
  );
}

function compareScopes(
  scopes: ReadonlyMap<string, Scope>,
  stepId: string,
  continuedId: string,
): { shared: Blocks; further: Blocks } {
  const [own = [], theirs = []] = [stepId, continuedId].map((id) => {
    const scope = scopes.get(id);
    return scope ? scopesAround(scope).reverse().slice(1) : [];
  });
  return {
    shared: theirs.filter((scope) => own.includes(scope)).map(({ type }) => type),
    further: theirs.filter((scope) => !own.includes(scope)).map(({ type }) => type),
  };
}
