import type { Workspace } from '../../api/engine.ts';
import type { PipelineRun, PipelineRunStep, StepStatus } from '../../machines/run.ts';
import { until } from './until.ts';

/** Each step's status by its id. */
export function statuses(run: PipelineRun): Record<string, StepStatus> {
  return Object.fromEntries(run.steps.map((step) => [step.id, step.status]));
}

export function stepOf(run: PipelineRun, stepId: string): PipelineRunStep {
  const step = run.steps.find(({ id }) => id === stepId);
  if (!step) throw new Error(`The run has no step ${stepId}`);
  return step;
}

/** The run, once this step has this status. */
export function untilStep(ws: Workspace, runId: string, stepId: string, status: StepStatus): Promise<PipelineRun> {
  return until(
    async () => {
      const run = await ws.getRun(runId);
      return stepOf(run, stepId).status === status && run;
    },
    { what: `step ${stepId} to be ${status}` },
  );
}

/** All that the run, or one of its steps, has logged. */
export async function logText(ws: Workspace, runId: string, stepId?: string): Promise<string> {
  let text = '';
  let cursor: string | undefined;
  do {
    const page = await ws.logs(runId, { stepId, cursor, limit: 1000 });
    text += page.items.map((entry) => entry.text).join('');
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return text;
}
