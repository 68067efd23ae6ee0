// The operations that retry or cancel many runs at once.
import { z } from 'zod';
import { listRunHeads, type RunQuery } from '../../db/run-search.ts';
import { RunchartError } from '../../machines/errors.ts';
import { type RunStatus, runStatuses } from '../../machines/run.ts';
import type { OperationContext } from '../../runtime/contract/operation.ts';
import type { Run } from '../../runtime/core/run.ts';
import type { Node } from '../../runtime/node/node.ts';
import { retryRun } from '../../runtime/retry.ts';
import type { ChangedRuns } from '../engine.ts';
import { actorField } from './actor.ts';
import { engineOperation } from './define.ts';
import { queryOf, runFilter } from './run-filter.ts';
import { fullRunId } from './short-ids.ts';

const maxRuns = 1000;

const selection = z.strictObject({
  ids: z.array(z.string()).max(maxRuns).optional(),
  filter: runFilter.optional(),
  preview: z.boolean().optional().describe('Lists the runs that the filter selects, and changes none'),
});

const changedRuns = z
  .object({
    items: z.array(z.object({ id: z.string(), status: z.enum(runStatuses) })),
    refused: z.array(z.object({ id: z.string(), code: z.string(), message: z.string() })),
  })
  .meta({ id: 'ChangedRuns' });

const retryRuns = engineOperation({
  name: 'retryRuns',
  summary: 'Retry the runs with these ids, or the failed runs that a filter finds',
  scope: 'run',
  input: selection.extend({ actor: actorField }),
  output: changedRuns,
  handler({ actor, ...given }, context) {
    const { status = 'failed' } = given.filter ?? {};
    if (status !== 'failed' && status !== 'cancelled') {
      throw new RunchartError('invalid-input', `Only failed and cancelled runs can be retried, not ${status} ones`);
    }
    const { service: node, workspace } = context;
    return changeEach(context, given, { status }, (id) => retryRun(node, { workspace, id }, actor));
  },
  http: { method: 'post', path: '/v1/runs/retry', callerField: 'actor' },
});

const cancelRuns = engineOperation({
  name: 'cancelRuns',
  summary: 'Cancel the runs with these ids, or the unfinished runs that a filter finds',
  scope: 'run',
  input: selection,
  output: changedRuns,
  handler: (given, context) =>
    changeEach(context, given, { isUnfinished: true }, (id) =>
      context.service.actors.ask({ workspace: context.workspace, id }, { type: 'cancel', keepHandlers: true }),
    ),
  http: { method: 'post', path: '/v1/runs/cancel' },
});

export const manyRunOperations = [retryRuns, cancelRuns];

/** Changes the runs one at a time. A run that refuses is reported, and does not stop the others. */
async function changeEach(
  context: OperationContext<Node>,
  { ids, filter, preview }: z.output<typeof selection>,
  eligible: Partial<RunQuery>,
  change: (id: string) => Promise<Run>,
): Promise<ChangedRuns> {
  if (!ids === !filter) throw new RunchartError('invalid-input', 'Give either "ids" or a "filter"');
  if (preview && !filter) throw new RunchartError('invalid-input', '"preview" needs a "filter"');
  const selected = filter ? await select(context, filter, eligible) : [];
  if (preview) return { items: selected, refused: [] };

  const result: ChangedRuns = { items: [], refused: [] };
  const seen = new Set<string>();
  for (const given of ids ?? selected.map(({ id }) => id)) {
    try {
      const id = await fullRunId(context.service, context.workspace, given);
      if (seen.has(id)) continue;
      seen.add(id);
      result.items.push({ id, status: (await change(id)).status });
    } catch (error) {
      if (!(error instanceof RunchartError) || error.code === 'engine-closed') throw error;
      result.refused.push({ id: given, code: error.code, message: error.message });
    }
  }
  return result;
}

/** Gives the runs oldest first. A child is left to its parent if that is selected too. */
async function select(
  { service: { catalog, database, settings }, workspace }: OperationContext<Node>,
  filter: z.output<typeof runFilter>,
  eligible: Partial<RunQuery>,
): Promise<{ id: string; status: RunStatus }[]> {
  const { input = {}, ...rest } = filter;
  if ([...Object.values(rest), ...Object.values(input)].every((value) => value === undefined)) {
    throw new RunchartError('invalid-input', 'The filter is empty, and would select every run');
  }
  const query = { ...queryOf(filter, settings.clock.now()), ...eligible, limit: maxRuns + 1 };
  const rows = await listRunHeads(database.orm, workspace, query);
  if (rows.length > maxRuns) {
    throw new RunchartError('limit', `The filter finds more than ${maxRuns} runs. Narrow it, for example by time`);
  }
  // A misspelt template would otherwise look like one that has nothing to change.
  if (rows.length === 0 && filter.templateId !== undefined) await catalog.head(workspace, filter.templateId);
  const ids = new Set(rows.map(({ id }) => id));
  return rows
    .filter(({ parentId, rootId }) => parentId === null || !(ids.has(parentId) || ids.has(rootId)))
    .map(({ id, status }) => ({ id, status }))
    .reverse();
}
