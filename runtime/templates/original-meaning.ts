// Version 0.1.0 took `{{$run.name}}` and the other newer placeholders for text, as in a Go template given to `gh`.
// They must stay text in the templates that it stored. Later releases give a template with such placeholders a chart
// of format 2 or above, so one of format 1 was stored by 0.1.0.
import type { CompiledChart } from '../../machines/chart/compile.ts';
import { isObject, type Json } from '../../machines/json.ts';
import { escapeNewerPlaceholders, hasNewerPlaceholders } from '../../machines/placeholders.ts';
import { type BodyDeclarations, keysOf, parseConfig } from '../../machines/template/declaration.ts';
import type { PipelineDefinition, PipelineStep } from '../../machines/template/model.ts';

/** Gives a stored definition as it must be written today to mean what it meant when it was saved. */
export function withOriginalMeaning(
  { definition, chart }: { definition: PipelineDefinition; chart: CompiledChart },
  bodies: BodyDeclarations,
): PipelineDefinition {
  if (chart.format > 1 || !hasNewerPlaceholders(definition.steps)) return definition;
  return { ...definition, steps: definition.steps.map((step) => withRenderedTextsEscaped(step, bodies)) };
}

function withRenderedTextsEscaped(step: PipelineStep, bodies: BodyDeclarations): PipelineStep {
  const body = bodies.get(step.bodyKey ?? '');
  const parsed = body && parseConfig(step, body);
  if (!body || !parsed || parsed.error) return step;
  const rendered = new Set(keysOf(body.renders, parsed.config, step.id));
  const escaped = (value: Json): Json => {
    if (typeof value === 'string') return rendered.has(value) ? escapeNewerPlaceholders(value) : value;
    if (Array.isArray(value)) return value.map(escaped);
    return isObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, escaped(item)]))
      : value;
  };
  return { ...step, config: escaped(step.config as Json) as PipelineStep['config'] };
}
