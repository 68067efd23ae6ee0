import type { FramedEvent } from '../../../machines/chart/events.ts';
import { pathOf, scopeNumberOf } from '../../../machines/chart/frame.ts';
import { asText, type JsonObject } from '../../../machines/json.ts';
import { type Scope, scopesAround } from '../../../machines/template/scopes.ts';
import { costText, shortId } from '../ui/figures.ts';
import { summarizeError } from './summarize-error.ts';

/** Inside loops, `indices` is what follows a step's id in its address, such as `[2]`. */
export type HistoryEntry = FramedEvent & { seq: number; at: string; indices?: string };

/** Adds `indices` to an entry that belongs to an item or a round. */
export function withIndices(entry: HistoryEntry, scopes: readonly Scope[]): HistoryEntry {
  const scope = entry.frame ? scopes[scopeNumberOf(entry.frame)] : undefined;
  if (!entry.frame || !scope) return entry;
  const around = scopesAround(scope).toReversed().slice(1);
  const inLoops = pathOf(entry.frame).filter((_, depth) => around[depth]?.type !== 'once');
  return { ...entry, indices: inLoops.map((index) => `[${index}]`).join('') };
}

/** Describes a history entry in a few words. */
export function describe(entry: HistoryEntry): string {
  const { indices = '' } = entry;
  const name = 'step' in entry && entry.step ? `${entry.step}${indices}` : '';
  switch (entry.type) {
    case 'run.created':
      return entry.fork ? `Forked from ${shortId(entry.fork.runId)}` : 'Run created';
    case 'run.started':
      return 'Run started';
    case 'run.retried':
      return `Run retried${entry.actor ? ` by ${entry.actor}` : ''}`;
    case 'run.cancelled':
      return entry.by === 'newerRun' ? 'Run cancelled by a newer run' : 'Run cancelled';
    case 'run.aborted':
      return `Run stopped without waiting for its handlers${entry.error ? `: ${summarizeError(entry.error)}` : ''}`;
    case 'run.failed':
      return `${entry.frame ? 'A block' : 'Run'} failed: ${summarizeError(entry.error)}`;
    case 'run.finished':
      return `${entry.results.map(({ step }) => step + indices).join(', ')} ended ${entry.frame ? 'its block' : 'the run'}`;
    case 'step.admitted':
      return `${name} may start`;
    case 'step.skipped':
      return `${name} was skipped`;
    case 'block.began':
      return `${name} began`;
    case 'round.judged':
      return `A round of ${name} ended${entry.unmet === undefined ? ', and its condition holds' : `: ${summarizeError(entry.unmet)}`}`;
    case 'step.inspected':
      return `The files were ${entry.files ? 'recorded' : 'compared'} for ${name}`;
    case 'step.began':
      return `${name} began`;
    case 'step.done':
      return entry.results
        .map(({ step, route }) => (route ? `${step}${indices} chose ${route}` : `${step}${indices} completed`))
        .join(', ');
    case 'step.failed':
      return `${name} failed: ${summarizeError(entry.error)}`;
    case 'step.suspended':
      return `${name} waits for ${{ answer: 'an answer', event: 'an event', tasks: 'tasks', time: 'a time' }[entry.wait.kind]}`;
    case 'step.interrupted':
      return `${name} was interrupted, because its ${entry.planned ? 'server or worker was stopped' : 'server or worker was lost'}`;
    case 'step.claimed':
      return `${name} was taken by the worker ${entry.worker}`;
    case 'step.reported':
      return `The worker of ${name} sent output`;
    case 'step.delayed':
      return entry.reason ? `${name} cannot reach a worker: ${entry.reason}` : `${name} can reach a worker again`;
    case 'worker.lost':
      return (
        entry.error ??
        `The worker ${entry.worker} was lost, with the files of ${name || (entry.frame ? 'a block' : 'the run')}`
      );
    case 'step.voted':
      return `${name} was approved by ${entry.actor}, and needs more approvals`;
    case 'step.answered':
      return `${name} was answered${entry.actor ? ` by ${entry.actor}` : ''}: ${asText(entry.output)}`;
    case 'step.progress':
      return `${name} reported ${asText(entry.progress)}`;
    case 'step.cost':
      return `${name} spent ${costText({ costCents: entry.cents, tokens: entry.tokens })}`;
    case 'event.received':
      return `The event ${entry.event.type} arrived`;
    case 'task.ended':
      return `A task of ${name} ${entry.outcome.error === undefined ? 'completed' : `failed: ${summarizeError(entry.outcome.error)}`}`;
    case 'timer.fired':
      if (entry.timer === 'backoff') return `${name} began its next attempt`;
      if (entry.timer === 'recovery') return `${name} restarted`;
      return `The ${entry.timer === 'round' ? 'pause between rounds' : entry.timer} of ${name} ran out`;
  }
}

function concerns(entry: HistoryEntry, stepId: string): boolean {
  if ('results' in entry) return entry.results.some(({ step }) => step === stepId);
  return 'step' in entry && entry.step === stepId;
}

/** Returns what a step wrote in its last attempt, before any reducer. A fork inherits this from its original run. */
export function outputOf(history: readonly HistoryEntry[], stepId: string): JsonObject {
  let output: JsonObject = {};
  for (const entry of history) {
    const written = entry.type === 'run.created' ? entry.fork?.contributions : 'results' in entry ? entry.results : [];
    for (const { step, writes } of written ?? []) if (step === stepId) output = { ...output, ...writes };
    if (!concerns(entry, stepId)) continue;
    if (entry.type === 'step.suspended') output = { ...output, ...entry.writes };
    if (entry.type === 'step.failed' || entry.type === 'worker.lost') output = {};
  }
  return output;
}

export function hasChildren(history: readonly HistoryEntry[]): boolean {
  return history.some((entry) => entry.type === 'step.suspended' && entry.spawns?.some(({ kind }) => kind === 'child'));
}

/** The runs that a step has asked for. Under a limit on concurrency, not all of them exist yet. */
export function childIdsOf(history: readonly HistoryEntry[], stepId: string): Set<string> {
  const spawns = history.flatMap(
    (entry) => (entry.type === 'step.suspended' && entry.step === stepId && entry.spawns) || [],
  );
  return new Set(spawns.filter(({ kind }) => kind === 'child').map(({ id }) => id));
}
