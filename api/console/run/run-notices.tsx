import type { ReactNode } from 'react';
import { blocksAround, type PipelineRun, type PipelineRunStep } from '../../../machines/run.ts';
import { Notice } from '../ui/notice.tsx';
import { summarizeError } from './summarize-error.ts';

/** The step that failed a run. Those that failed before it were tolerated, and blocks and handlers failed after it. */
export function culpritOf({ status, steps }: PipelineRun): PipelineRunStep | undefined {
  const failed = status === 'failed' ? steps.filter((step) => step.status === 'failed') : [];
  const causes = failed.filter(({ id, handler }) => !handler && !failed.some(({ parent }) => parent === id));
  const inFailedBlocks = causes.filter((step) => blocksAround(steps, step).every((block) => block.status === 'failed'));
  return (inFailedBlocks.length > 0 ? inFailedBlocks : failed)
    .toSorted((a, b) => (a.finishedAt ?? '').localeCompare(b.finishedAt ?? ''))
    .at(-1);
}

export function RunNotices({ run: { error, warnings } }: { run: PipelineRun }): ReactNode {
  return (
    <>
      {error && (
        <Notice tone="bad">
          <ErrorText error={error} />
        </Notice>
      )}
      {warnings.length > 0 && <Notice tone="wait">{warnings.join('\n')}</Notice>}
    </>
  );
}

function ErrorText({ error }: { error: string }): ReactNode {
  const summary = summarizeError(error);
  if (summary === error.trim()) return summary;
  return (
    <details className="whole-error">
      <summary>{summary}</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it */}
      <pre tabIndex={0}>{error}</pre>
    </details>
  );
}
