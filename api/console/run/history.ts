import type { RunEvent } from '../../../machines/chart/events.ts';
import { asText, type JsonObject } from '../../../machines/json.ts';
import { costText, shortId } from '../ui/figures.ts';
import { summarizeError } from './summarize-error.ts';

export type HistoryEntry = RunEvent & { seq: number; at: string };

/** Describes a history entry in a few words. */
export function describe(entry: HistoryEntry): string {
  switch (entry.type) {
    case 'run.created':
      return entry.fork ? `Forked from ${shortId(entry.fork.runId)}` : 'Run created';
    case 'run.started':
      return 'Run started';
    case 'run.retried':
      return 'Run retried';
    case 'run.cancelled':
      return 'Run cancelled';
    case 'run.failed':
      return `Run failed: ${summarizeError(entry.error)}`;
    case 'run.finished':
      return `${entry.results.map(({ step }) => step).join(', ')} ended the run`;
    case 'step.inspected':
      return `The files were ${entry.files ? 'recorded' : 'compared'} for ${entry.step}`;
    case 'step.began':
      return `${entry.step} began`;
    case 'step.done':
      return entry.results
        .map(({ step, route }) => (route ? `${step} chose ${route}` : `${step} completed`))
        .join(', ');
    case 'step.failed':
      return `${entry.step} failed: ${summarizeError(entry.error)}`;
    case 'step.suspended':
      return `${entry.step} waits for ${{ answer: 'an answer', event: 'an event', tasks: 'tasks', time: 'a time' }[entry.wait.kind]}`;
    case 'step.interrupted':
      return `${entry.step} was interrupted`;
    case 'step.answered':
      return `${entry.step} was answered${entry.actor ? ` by ${entry.actor}` : ''}: ${asText(entry.output)}`;
    case 'step.progress':
      return `${entry.step} reported ${asText(entry.progress)}`;
    case 'step.cost':
      return `${entry.step} spent ${costText({ costCents: entry.cents, tokens: entry.tokens })}`;
    case 'event.received':
      return `The event ${entry.event.type} arrived`;
    case 'task.ended':
      return `A task of ${entry.step} ${entry.outcome.error === undefined ? 'completed' : `failed: ${entry.outcome.error}`}`;
    case 'timer.fired':
      return `The ${entry.timer} of ${entry.step} ran out`;
  }
}

export function concerns(entry: HistoryEntry, stepId: string): boolean {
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
    if (entry.type === 'step.failed') output = {};
  }
  return output;
}

/** The runs that a step has asked for. Under a limit on concurrency, not all of them exist yet. */
export function childIdsOf(history: readonly HistoryEntry[], stepId: string): Set<string> {
  const spawns = history.flatMap(
    (entry) => (entry.type === 'step.suspended' && entry.step === stepId && entry.spawns) || [],
  );
  return new Set(spawns.filter(({ kind }) => kind === 'child').map(({ id }) => id));
}
