// Turns a run into its row for a commit. `entries` and `checkpoint` are JSON text.

import { nextTimer } from '../../machines/chart/chart.ts';
import type { NewRun, RunUpdate } from '../../machines/commit.ts';
import { concurrencyKeyOf } from '../../machines/concurrency-key.ts';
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
  return Object.assign(rowOf(run, entries, checkpoint), keys, keyClaimOf(run), {
    templateId: template.definition.id,
    templateVersion: template.version,
    parentId,
    rootId,
    lineage: JSON.stringify(lineage),
    startedBy: lineage.startedBy,
    forkOf: lineage.forkOf,
    dryRun: run.snapshot.context.dryRun,
    input: JSON.stringify(run.snapshot.context.input),
    bodies: template.bodyKeys,
    warnings: JSON.stringify(warnings),
    createdAt,
  });
}

/** A fork, and a start under `skip` whose caller can be given another run, take their key at once or not at all. */
function keyClaimOf({ identity, snapshot }: Run): Pick<NewRun, 'concurrencyKey' | 'keyWait'> | undefined {
  const { definition } = identity.template;
  const concurrencyKey = concurrencyKeyOf(definition, snapshot.context);
  if (concurrencyKey === undefined) return undefined;
  const policy = definition.concurrency?.onConflict ?? 'queue';
  const takesAtOnce = identity.lineage.forkOf !== undefined || (policy === 'skip' && identity.parentId === null);
  return { concurrencyKey, keyWait: takesAtOnce ? undefined : policy };
}
