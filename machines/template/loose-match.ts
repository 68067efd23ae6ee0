import { isObject, type Json, own } from '../json.ts';
import { choicesOf, decisionOf } from './ask.ts';
import type { StepsById } from './graph.ts';
import type { PipelineDefinition } from './model.ts';
import type { Report } from './report.ts';
import { show } from './wording.ts';
import { at } from './written.ts';

/** Warns of each switch that a rule rests on, and that looks for its cases inside free text. */
export function warnOfLooseMatches({ rules, inputs }: PipelineDefinition, byId: StepsById, report: Report): void {
  const isListed = (key: string): boolean => {
    const fromInputs = inputs.filter((input) => input.key === key);
    const fromSteps = [...byId.values()].flatMap(({ outputKey, outputSchema }) =>
      outputKey !== undefined && `${key}.`.startsWith(`${outputKey}.`)
        ? [schemaAt(outputSchema, key.slice(outputKey.length).split('.').slice(1))]
        : [],
    );
    const sources = [
      ...fromInputs.map(({ type, schema }) => type === 'select' || type === 'boolean' || listsValues(schema)),
      ...fromSteps.map(listsValues),
    ];
    return sources.length > 0 && sources.every(Boolean);
  };
  const switches = new Set(
    rules.flatMap(({ requires }) => (requires.route === undefined ? [] : (byId.get(requires.step) ?? []))),
  );
  for (const { step, config } of switches) {
    const { switchKey, predicate, exact } = step.config.extras ?? {};
    if (step.bodyKey !== 'pipeline.condition' || typeof switchKey !== 'string' || predicate || exact) continue;
    if (isListed(switchKey)) continue;
    const message =
      `a rule rests on this switch, which looks for its cases anywhere in the text of ${show(switchKey)}, ` +
      'so "not approved" would match "approved". Add the extra exact: true.';
    report.aboutStep(step.id).warn('loose-match', message, at(config, 'extras', 'switchKey'));
  }
}

function schemaAt(schema: Json | undefined, path: readonly string[]): Json | undefined {
  return path.reduce(
    (parent, key) => (isObject(parent) && isObject(parent.properties) ? own(parent.properties, key) : undefined),
    schema,
  );
}

/** A switch reads only the `decision` of an object that has one. */
function listsValues(schema: Json | undefined): boolean {
  return isObject(schema) && (schema.type === 'boolean' || choicesOf(decisionOf(schema) ?? schema) !== undefined);
}
