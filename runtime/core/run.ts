import { bytesHeldBy, type Chart, type RunSnapshot } from '../../machines/chart/chart.ts';
import { TaskList } from '../../machines/chart/task-list.ts';
import { isoTime, viewSteps } from '../../machines/chart/view.ts';
import type { Lineage, RunKey } from '../../machines/commit.ts';
import { type JsonObject, sizeInMemory, thaw } from '../../machines/json.ts';
import { hasEnded, type PipelineRun, type RunStatus } from '../../machines/run.ts';
import type { TemplateVersion } from './template-version.ts';

/** What is fixed when a run is created. Only its warnings can grow. */
export interface RunIdentity extends RunKey {
  template: TemplateVersion;
  parentId: string | null;
  rootId: string;
  lineage: Lineage;
  warnings: string[];
  createdAt: number;
  /** The hashes of the run's keys. Only its first commit needs them, so they are not read back. */
  keys?: { dedupKey?: string; idempotencyKey?: string };
}

/** A run as of one commit. */
export interface Run {
  readonly identity: RunIdentity;
  readonly snapshot: RunSnapshot;
  /** The number of commits so far, which is 0 for a run that is not stored yet. */
  readonly version: number;
  /** A run that has just left its queue is `running` here, although its chart is still `queued`. */
  readonly status: RunStatus;
  /** The node that executes the run's bodies. It is null while the run only waits. */
  readonly owner: string | null;
  /** The numbers of the last entries of the run's journal and of its log. */
  readonly seq: number;
  readonly logSeq: number;
  /** The cost of replaying the journal since the last checkpoint, as `replayCostOf` counts it. */
  readonly replayCost: number;
  /** The run was set aside and has not been read, so its snapshot is blank. */
  readonly isUnread?: true;
}

/** Replaying one entry takes about as long as reading this many bytes of a checkpoint. */
const bytesPerEntry = 256;

export function replayCostOf(entries: number, bytes: number): number {
  return entries * bytesPerEntry + bytes;
}

const bytesPerStep = 120;

/** Estimates the size of a snapshot's checkpoint. */
export function roughSizeOf(run: RunSnapshot, { scopes }: Chart): number {
  let bytes = bytesHeldBy(run, scopes) + 2 * run.frames.size * bytesPerStep;
  for (const { context } of [run, ...run.frames.values()]) {
    for (const { tasks } of context.steps) bytes += bytesPerStep + (tasks ? TaskList.of(tasks).bytes : 0);
  }
  return bytes;
}

const inputSizes = new WeakMap<JsonObject, number>();

/** Gives the size of a run's input, which is measured only once. */
export function inputBytesOf({ snapshot: { context } }: Run): number {
  const bytes = inputSizes.get(context.input) ?? sizeInMemory(context.input);
  inputSizes.set(context.input, bytes);
  return bytes;
}

/** Lists everyone who started, retried, replayed or forked the run, its parents or its original. */
export function startersOf({ identity: { lineage }, snapshot }: Pick<Run, 'identity' | 'snapshot'>): string[] {
  const { startedBy = [], starters = [] } = lineage;
  return [...new Set(starters.concat(startedBy, snapshot.context.retriedBy ?? []))];
}

/** Gives the address of the run's page in the console, if the engine has a `publicUrl`. */
export function urlOfRun(publicUrl: string | undefined, { workspace, id }: RunKey): string | null {
  if (publicUrl === undefined) return null;
  return `${publicUrl}/runs/${id}${workspace === 'default' ? '' : `?${new URLSearchParams({ workspace })}`}`;
}

/** Gives the run as every interface shows it. The result is a copy, which the caller may change. */
export function viewRun({ identity, snapshot, status }: Run): PipelineRun {
  const { context } = snapshot;
  const { template } = identity;
  return {
    id: identity.id,
    templateId: template.definition.id,
    templateVersion: template.version,
    status,
    error: context.error,
    warnings: [...identity.warnings],
    input: thaw(context.input),
    state: thaw(context.state.toJSON()),
    dryRun: context.dryRun,
    costCents: context.costCents,
    tokens: context.tokens,
    parentPipelineRunId: identity.parentId,
    startedBy: identity.lineage.startedBy ?? null,
    createdAt: new Date(identity.createdAt).toISOString(),
    finishedAt: hasEnded(status) ? isoTime(context.now) : null,
    steps: viewSteps(template.chart.scopes, snapshot),
  };
}
