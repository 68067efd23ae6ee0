import type { ReactNode } from 'react';
import type { PipelineRun, PipelineRunStep } from '../../../machines/run.ts';
import { Notice } from '../ui/notice.tsx';

/** The step that failed a run. Those that failed before it did so under `continueOnFail`. */
export function culpritOf({ status, steps }: PipelineRun): PipelineRunStep | undefined {
  const failed = status === 'failed' ? steps.filter((step) => step.status === 'failed') : [];
  return failed.toSorted((a, b) => (a.finishedAt ?? '').localeCompare(b.finishedAt ?? '')).at(-1);
}

/** An error may end with a script's output, which is in the step's log too. */
export function RunNotices({ run: { error, warnings } }: { run: PipelineRun }): ReactNode {
  return (
    <>
      {error && (
        <Notice tone="bad">
          <span className="clamped">{error}</span>
        </Notice>
      )}
      {warnings.length > 0 && <Notice tone="wait">{warnings.join('\n')}</Notice>}
    </>
  );
}
