import { join } from 'node:path';
import type { RunKey } from '../db/commit.ts';
import { readJournal } from '../db/history.ts';
import { findRun, type StoredRun } from '../db/runs.ts';
import type { Lineage } from '../db/schema/runs.ts';
import { type RunSnapshot, statusOf } from '../machines/chart/chart.ts';
import type { JournalEntry } from '../machines/chart/events.ts';
import { isoTime, viewSteps } from '../machines/chart/view.ts';
import { thaw } from '../machines/json.ts';
import { hasEnded, type PipelineRun, type RunStatus } from '../machines/run.ts';
import { isRunId } from './names.ts';
import type { Node } from './node/node.ts';
import { noSuch } from './refusals.ts';
import type { TemplateVersion } from './templates/template-version.ts';

/** What is settled when a run is created. Only its warnings can grow. */
export interface RunIdentity extends RunKey {
  template: TemplateVersion;
  parentId: string | null;
  rootId: string;
  lineage: Lineage;
  warnings: string[];
  createdAt: number;
  /** Hashed. They are not read back: only the first commit needs them. */
  keys?: { dedupKey?: string; idempotencyKey?: string };
}

/** A run as of one commit. */
export interface Run {
  readonly identity: RunIdentity;
  readonly snapshot: RunSnapshot;
  /** 0 before the first commit. */
  readonly version: number;
  /** A run that has been let out of its queue is `running` here, while its chart has yet to hear of it. */
  readonly status: RunStatus;
  readonly owner: string | null;
  readonly seq: number;
  readonly logSeq: number;
  /** What it would cost to replay the journal since the last checkpoint. */
  readonly tailWeight: number;
}

/** Replaying an entry takes about as long as reading this many bytes of a checkpoint. */
const entryWeight = 256;

export function weightOf(entries: number, bytes: number): number {
  return entries * entryWeight + bytes;
}

export async function restoreRun(node: Node, key: RunKey, stored: StoredRun): Promise<Run> {
  const saved = await node.catalog.version(key.workspace, stored.templateId, stored.templateVersion);
  const template = saved.forRunWith(JSON.parse(stored.bodies));
  const { chart } = template;
  const input = JSON.parse(stored.input);
  const tail = (JSON.parse(stored.tail) as JournalEntry[][]).flat();
  const checkpoint = stored.checkpoint === null ? chart.begin(input) : chart.restore(stored.checkpoint, input);
  const { parentId, rootId, createdAt, version, status, owner, seq, logSeq } = stored;
  const lineage = JSON.parse(stored.lineage);
  const warnings = JSON.parse(stored.warnings);
  return {
    identity: { workspace: key.workspace, id: key.id, template, parentId, rootId, lineage, warnings, createdAt },
    snapshot: tail.reduce((snapshot, entry) => chart.advance(snapshot, entry), checkpoint),
    tailWeight: weightOf(tail.length, stored.tail.length),
    ...{ version, status, owner, seq, logSeq },
  };
}

export async function requireRun(node: Node, key: RunKey): Promise<Run> {
  const stored = isRunId(key.id) ? await findRun(node.database, key) : undefined;
  if (!stored) throw noSuch('run', key.id);
  return restoreRun(node, key, stored);
}

/** The run as it was after the journal's entry `seq`, to be looked at. */
export async function rewindRun(node: Node, run: Run, seq: number): Promise<Run> {
  if (seq >= run.seq) return run;
  const { chart } = run.identity.template;
  const entries = await readJournal(node.database.orm, run.identity, 0, seq);
  const snapshot = entries.reduce(
    (before, entry) => chart.advance(before, entry),
    chart.begin(run.snapshot.context.input),
  );
  return { ...run, snapshot, seq, status: statusOf(snapshot) };
}

/** The caller gets a copy, which it may change. */
export function viewRun({ identity, snapshot: { context }, status }: Run): PipelineRun {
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
    createdAt: new Date(identity.createdAt).toISOString(),
    finishedAt: hasEnded(status) ? isoTime(context.now) : null,
    steps: viewSteps(template.chart.steps, context),
  };
}

export function runFolder(home: string, runId: string): string {
  return join(home, 'pipelines', runId);
}
