import type { PipelineRunStep, WaitingFor } from '../run.ts';
import type { StepTable } from './chart-step.ts';
import { type RunContext, recordOf, type StepRecord } from './context.ts';

export function isoTime(ms: number | null | undefined): string | null {
  return ms === undefined || ms === null ? null : new Date(ms).toISOString();
}

/** Returns a run's steps in the form that the library, the HTTP API and the console show. */
export function viewSteps(table: StepTable, context: RunContext): PipelineRunStep[] {
  return table.all.map((step) => {
    const record = recordOf(context, step);
    return {
      id: step.id,
      status: record.status,
      attempts: record.attempts ?? 0,
      error: record.error ?? null,
      route: record.route ?? null,
      startedAt: isoTime(record.startedAt),
      finishedAt: isoTime(record.finishedAt),
      costCents: record.costCents ?? 0,
      tokens: record.tokens ?? 0,
      progress: record.progress ?? null,
      waitingFor: waitingFor(record),
      answeredBy: record.answeredBy ?? null,
    };
  });
}

function waitingFor({ wait, tasks = [] }: StepRecord): WaitingFor | null {
  if (!wait) return null;
  const deadline = isoTime(wait.deadline);
  switch (wait.kind) {
    case 'answer':
      return { kind: 'answer', prompt: wait.prompt ?? null, schema: wait.schema ?? null, deadline };
    case 'event':
      return { kind: 'event', event: wait.eventType, match: wait.match ?? null, deadline };
    case 'time':
      return { kind: 'time', time: deadline ?? '', deadline };
    case 'tasks': {
      const children = tasks.filter(({ spawn, started, outcome }) => spawn?.kind === 'child' && started && !outcome);
      return { kind: 'tasks', ids: wait.ids, childRunIds: children.map(({ id }) => id), deadline };
    }
  }
}
