// What the keys that `runWhen` tests can hold, so that two tests of one key are not taken to disagree.
import { includes } from '../chart/order.ts';
import { isObject, type Json, own } from '../json.ts';
import type { PipelineDefinition, PipelineInput } from '../template/model.ts';
import type { Graph, StepNode } from './graph.ts';

/** A key whose value is the same for all of the steps that test it. */
export interface Variable {
  testers: StepNode[];
  /** `null` stands for absent. */
  values: readonly Json[];
}

/** Stands for every value that no test lists. */
const unlisted = '\0unlisted';

/** Gives each step that has a `runWhen` its variable. */
export function variablesOf(graph: Graph, { inputs }: PipelineDefinition): Map<StepNode, Variable> {
  const testersOf = new Map<string, StepNode[]>();
  for (const node of graph.nodes) {
    const key = node.config.extras.runWhen?.key;
    if (key !== undefined) testersOf.set(key, [...(testersOf.get(key) ?? []), node]);
  }
  const variables = new Map<StepNode, Variable>();
  for (const [key, testers] of testersOf) {
    const writers = graph.writersOf(key);
    const listed = testers.flatMap(({ config }) => config.extras.runWhen?.in ?? []);
    const input = inputs.find((declared) => declared.key === key);
    const origins = writers.map((writer) => valuesWritten(writer, key));
    if (input || writers.length === 0) origins.push(input && valuesGiven(input));
    const mayBeAbsent = writers.length > 0 && listed.includes(null);
    const values = origins.every((each) => each !== undefined)
      ? [...origins.flat(), ...(mayBeAbsent ? [null] : [])]
      : [...listed, unlisted];
    const shared = { testers, values };
    const isSteady = testers.every(({ atStart }) => writers.every(({ bit }) => includes(atStart, bit)));
    for (const tester of testers) variables.set(tester, isSteady ? shared : { testers: [tester], values });
  }
  return variables;
}

/** Undefined where it can be anything. */
function valuesGiven({ type, options, required, defaultValue }: PipelineInput): Json[] | undefined {
  const values = type === 'boolean' ? [true, false] : type === 'select' ? options : undefined;
  return values && (required || defaultValue !== undefined ? values : [...values, null]);
}

function valuesWritten({ id, config, routes }: StepNode, key: string): Json[] | undefined {
  const { outputKey, outputSchema, continueOnFail, extras, reducer = 'override' } = config;
  if (continueOnFail || extras.runWhen) return undefined;
  if (key === `${id}_route` && routes.declared.length > 0) return [...routes.declared];
  if (outputKey === undefined || reducer !== 'override' || !`${key}.`.startsWith(`${outputKey}.`)) return undefined;
  const names = key.slice(outputKey.length).split('.').slice(1);
  const schema = names.reduce<Json | undefined>(requiredProperty, outputSchema);
  if (!isObject(schema)) return undefined;
  return Array.isArray(schema.enum) ? schema.enum : schema.type === 'boolean' ? [true, false] : undefined;
}

function requiredProperty(schema: Json | undefined, name: string): Json | undefined {
  if (!isObject(schema) || !isObject(schema.properties)) return undefined;
  return Array.isArray(schema.required) && schema.required.includes(name) ? own(schema.properties, name) : undefined;
}
