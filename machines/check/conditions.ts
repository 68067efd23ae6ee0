// This file works out the values that a key can have, so that `runWhen` tests of the same key get consistent results.
import { includes } from '../chart/order.ts';
import { isObject, type Json, own } from '../json.ts';
import type { PipelineDefinition, PipelineInput } from '../template/model.ts';
import type { Graph, StepNode } from './graph.ts';

/** A variable is a key whose value is the same for all the steps that test it. */
export interface Variable {
  testers: StepNode[];
  /** These are the values that the key can have. `null` means that it is absent. */
  values: readonly Json[];
}

/** This value stands for every value that no `runWhen` lists. */
const unlisted = '\0unlisted';

/** Maps each step that has a `runWhen` to the variable that it tests. */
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

/** Returns the values that an input can have, or undefined if it can have any. */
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
