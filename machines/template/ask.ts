import { asText, isObject, type Json, own } from '../json.ts';
import type { JsonSchema, PipelineNodeConfig } from './model.ts';

export const askBodyKey = 'pipeline.ask';

/** This is the default route of an edge that leaves an `ask` step. */
export const approvedRoute = 'approved';

/** Returns the routes that an `ask` can choose. If its `outputSchema` has no `decision`, it is a form and has no routes. */
export function routesOfAsk({ outputSchema }: Pick<PipelineNodeConfig, 'outputSchema'>): string[] {
  const decision = outputSchema === undefined ? true : decisionOf(outputSchema);
  if (decision === undefined) return [];
  return choicesOf(decision) ?? [approvedRoute, 'rejected'];
}

/** Returns the part of an answer's schema that describes its `decision`, if it has one. */
export function decisionOf(schema: JsonSchema): Json | undefined {
  if (!isObject(schema)) return undefined;
  const { properties, required } = schema;
  const described = isObject(properties) ? own(properties, 'decision') : undefined;
  return described ?? (Array.isArray(required) && required.includes('decision') ? true : undefined);
}

/** Returns the values that a schema lists, as text, or undefined if it lists none. */
export function choicesOf(schema: Json | undefined): string[] | undefined {
  if (!isObject(schema)) return undefined;
  const listed = schema.const === undefined ? schema.enum : [schema.const];
  return Array.isArray(listed) ? [...new Set(listed.map(asText))] : undefined;
}
