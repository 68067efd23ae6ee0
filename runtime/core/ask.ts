import type { StepTable } from '../../machines/chart/chart-step.ts';
import { routesDrawnFrom } from '../../machines/chart/edges.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import type { JsonObject } from '../../machines/json.ts';
import { asText, isObject, own } from '../../machines/json.ts';
import type { AttemptResult } from './attempt-result.ts';
import { failure } from './attempt-result.ts';

/**
 * Turns the answer to an `ask` into its route. A decision other than `approved` that no edge takes fails the step, so
 * that a rejection cannot end a run green by leading nowhere. The result of any other step is returned as it is.
 */
export function routedByDecision(
  table: StepTable,
  { step, record }: StepInstance,
  result: AttemptResult,
): AttemptResult {
  if (!step.decisions || result.type !== 'completed') return result;
  const answer = own(result.completion.writes ?? {}, step.outputKey ?? '');
  const { decision, reason } = isObject(answer) ? answer : ({} as JsonObject);
  const route = asText(decision);
  if (route === 'approved' || step.decisions === 'any' || routesDrawnFrom(table, step.id).includes(route)) {
    return { ...result, completion: { ...result.completion, route } };
  }
  const who = record.answeredBy ? `${record.answeredBy} decided` : 'The decision was';
  return failure(step.id, `${who} ${JSON.stringify(route)}${reason ? `: ${asText(reason)}` : ''}`, false);
}
