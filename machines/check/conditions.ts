// This file works out the values that a key can have, so that tests of the same key get consistent results.
import { includes } from '../chart/order.ts';
import { isObject, type Json, own } from '../json.ts';
import { isOneOf } from '../lookup.ts';
import type { PipelineDefinition, PipelineInput } from '../template/model.ts';
import { type Graph, hasCondition, type StepNode } from './graph.ts';

/** A variable is a key whose value is the same for all the steps that test it. */
export interface Variable {
  testers: StepNode[];
  /** These are the values that the key can have. `null` means that it is absent. */
  values: readonly Json[];
}

/** A test holds if the key has one of the listed values, or with `isNegated`, if it has none of them. */
export interface Test {
  key: string;
  in: readonly Json[];
  isNegated?: boolean;
}

/** This value stands for every value that no test lists. */
const unlisted = '\0unlisted';

const plainKey = String.raw`(?!(?:steps|run|state|input|true|false)\b)([A-Za-z_][\w.]*)`;
const flag = new RegExp(String.raw`^\s*(!?)\s*${plainKey}\s*$`);
const comparison = new RegExp(String.raw`^\s*${plainKey}\s*([=!])=\s*(?:"([^"\\]*)"|'([^'\\]*)')\s*$`);

/** Returns a step's `runWhen`, or else its `if` if that has the form `key`, `!key`, `key == "a"` or `key != "a"`. */
export function testOf({ config: { if: expression, extras } }: StepNode): Test | undefined {
  if (extras.runWhen || expression === undefined) return extras.runWhen;
  const [, not, name] = flag.exec(expression) ?? [];
  if (name !== undefined) return { key: name, in: [true], isNegated: not === '!' };
  const [, key, operator, text, otherText] = comparison.exec(expression) ?? [];
  return key === undefined ? undefined : { key, in: [text ?? otherText ?? ''], isNegated: operator === '!' };
}

export function passes(test: Test, value: Json): boolean {
  return isOneOf(value, test.in) !== Boolean(test.isNegated);
}

/** Maps each step that has a test to the variable that it tests. */
export function variablesOf(graph: Graph, { inputs }: PipelineDefinition): Map<StepNode, Variable> {
  const testersOf = new Map<string, StepNode[]>();
  for (const node of graph.nodes) {
    const key = testOf(node)?.key;
    if (key !== undefined) testersOf.set(key, [...(testersOf.get(key) ?? []), node]);
  }
  const variables = new Map<StepNode, Variable>();
  for (const [key, testers] of testersOf) {
    const writers = graph.writersOf(key).filter(({ handler }) => !handler);
    const listed = testers.flatMap((tester) => testOf(tester)?.in ?? []);
    const input = inputs.find((declared) => declared.key === key);
    const origins = writers.map((writer) => valuesWritten(writer, key));
    // Inside a block, the key may also come from an item, an earlier round or a step outside.
    if (graph.block) origins.push(undefined);
    else if (input || writers.length === 0) origins.push(input && valuesGiven(input));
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

function valuesWritten(node: StepNode, key: string): Json[] | undefined {
  const { id, config, routes } = node;
  const { outputKey, outputSchema, continueOnFail, reducer = 'override' } = config;
  if (continueOnFail || hasCondition(node) || node.inner) return undefined;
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
