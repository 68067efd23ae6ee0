import { z } from 'zod';
import { readJournal, readLogs } from '../../db/history.ts';
import { findTemplateOfRun, listRuns, type RunRow } from '../../db/runs.ts';
import { hasEnded, type PipelineRun, type PipelineRunSummary, runStatuses, waitKinds } from '../../machines/run.ts';
import type { Run } from '../../runtime/core/run.ts';
import { viewRun } from '../../runtime/core/run.ts';
import { isName, isRunId } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';
import { asRefusal, noSuch } from '../../runtime/refusals.ts';
import { requireRun, rewindRun } from '../../runtime/run.ts';
import type { HistoryEntry, Workspace } from '../engine.ts';
import { parseArgument } from './options.ts';
import { badCursor, pageLimit, pageOf } from './paging.ts';

const runFilter = z.strictObject({
  limit: pageLimit,
  cursor: z.string().refine(isRunId, badCursor).optional(),
  templateId: z.string().refine(isName, "Expected a template's id").optional(),
  status: z.enum(runStatuses).optional(),
  waitingFor: z.enum(waitKinds).optional(),
  parentPipelineRunId: z.string().refine(isRunId, "Expected a run's id").optional(),
});

const seqQuery = z.strictObject({
  limit: pageLimit,
  cursor: z
    .string()
    .regex(/^\d{1,9}$/, badCursor)
    .transform(Number)
    .default(0),
  stepId: z.string().optional(),
});

const atOption = z.strictObject({ at: z.int32().positive().optional() });

type ReadingMethods = Pick<Workspace, 'getRun' | 'getRunTemplate' | 'listRuns' | 'wait' | 'watch' | 'history' | 'logs'>;

export function readingMethods(node: Node, workspace: string): ReadingMethods {
  const { database, watchers, catalog, actors } = node;
  const templateOf = async (id: string): Promise<{ templateId: string; templateVersion: number }> => {
    const found = isRunId(id) ? await findTemplateOfRun(database.orm, { workspace, id }) : undefined;
    if (!found) throw noSuch('run', id);
    return found;
  };

  return {
    async getRun(id, options) {
      const at = options && parseArgument(atOption, options, 'options').at;
      const run = actors.current({ workspace, id }) ?? (await requireRun(node, { workspace, id }));
      return viewRun(at === undefined ? run : await rewindRun(node, run, at));
    },

    async getRunTemplate(id) {
      const { templateId, templateVersion } = await templateOf(id);
      return structuredClone((await catalog.version(workspace, templateId, templateVersion)).definition);
    },

    async listRuns(filter) {
      const { limit, cursor, parentPipelineRunId, ...rest } = parseArgument(runFilter, filter ?? {}, 'filter');
      const rows = await listRuns(database.orm, workspace, {
        ...rest,
        parentId: parentPipelineRunId,
        before: cursor,
        limit: limit + 1,
      });
      return pageOf(rows.map(summaryOf), limit, ({ id }) => id);
    },

    async wait(id, { orSuspended = false, signal } = {}) {
      const wanted = ({ status }: Run): boolean => hasEnded(status) || (orSuspended && status === 'suspended');
      for await (const run of watchers.follow({ workspace, id }, signal, wanted)) return viewRun(run);
      throw noSuch('run', id);
    },

    async *watch(id, options): AsyncGenerator<PipelineRun> {
      try {
        for await (const run of watchers.follow({ workspace, id }, options?.signal)) {
          yield viewRun(run);
          if (hasEnded(run.status)) return;
        }
      } catch (error) {
        throw asRefusal(error);
      }
    },

    async history(id, query) {
      const { limit, cursor } = parseArgument(seqQuery, query ?? {}, 'query');
      await templateOf(id);
      const entries = await readJournal(database.orm, { workspace, id }, cursor, limit + 1);
      const items = entries.map(
        (entry) => ({ ...entry, at: new Date(entry.at).toISOString() }) as unknown as HistoryEntry,
      );
      return pageOf(items, limit, ({ seq }) => String(seq));
    },

    async logs(id, query) {
      const { limit, cursor, stepId } = parseArgument(seqQuery, query ?? {}, 'query');
      const { templateId, templateVersion } = await templateOf(id);
      const { steps } = (await catalog.version(workspace, templateId, templateVersion)).chart;
      const step = stepId === undefined ? undefined : steps.find(stepId);
      if (stepId !== undefined && !step) throw noSuch('step', stepId);
      const rows = await readLogs(
        database.orm,
        { workspace, id },
        { after: cursor, limit: limit + 1, step: step?.index },
      );
      const items = rows.map(({ seq, at, step, attempt, stream, text }) => ({
        seq,
        at: at.toISOString(),
        stepId: steps.all[step]?.id ?? '',
        attempt,
        stream,
        text,
      }));
      return pageOf(items, limit, ({ seq }) => String(seq));
    },
  };
}

function summaryOf(row: RunRow): PipelineRunSummary {
  const { id, templateId, templateVersion, status, error, warnings, input, dryRun, costCents, tokens } = row;
  return {
    ...{ id, templateId, templateVersion, status, error, warnings, input, dryRun, costCents, tokens },
    parentPipelineRunId: row.parentId,
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  };
}
