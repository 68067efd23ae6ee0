// Turns a run into its row for a commit. `entries` and `checkpoint` are JSON text.

import { nextTimer } from '../../machines/chart/chart.ts';
import type { NewRun, RunUpdate } from '../../machines/commit.ts';
import { hasEnded } from '../../machines/run.ts';
import type { Run } from './run.ts';

export function rowOf(
  run: Run,
  entries: string | undefined,
  checkpoint: string | undefined,
  warnings?: string[],
): RunUpdate {
  const { identity, snapshot, version, status, owner, seq, logSeq } = run;
  const { error, costCents, tokens, now } = snapshot.context;
  return {
    workspace: identity.workspace,
    id: identity.id,
    version,
    status,
    owner,
    wakeAt: nextTimer(snapshot)?.dueAt,
    seq,
    logSeq,
    entries,
    checkpoint,
    warnings: warnings && JSON.stringify(warnings),
    error: error === null ? undefined : JSON.stringify(error),
    costCents,
    tokens,
    finishedAt: hasEnded(status) ? now : undefined,
  };
}

export function newRowOf(run: Run, entries: string | undefined, checkpoint: string | undefined): NewRun {
  const { template, parentId, rootId, lineage, warnings, createdAt, keys } = run.identity;
  return Object.assign(rowOf(run, entries, checkpoint), keys, {
    templateId: template.definition.id,
    templateVersion: template.version,
    parentId,
    rootId,
    lineage: JSON.stringify(lineage),
    forkOf: lineage.forkOf,
    dryRun: run.snapshot.context.dryRun,
    input: JSON.stringify(run.snapshot.context.input),
    bodies: template.bodyKeys,
    warnings: JSON.stringify(warnings),
    createdAt,
  });
}
