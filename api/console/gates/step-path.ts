import { path, withQuery } from '../navigation/address.ts';

/** Builds the API path of a step. No path can hold the ids `.` and `..`, so every id goes in the query. */
export function stepPath(runId: string, stepId: string, action: 'output' | 'kill', opening?: string): string {
  return withQuery(path`runs/${runId}/steps/-/${action}`, { stepId, opening });
}
