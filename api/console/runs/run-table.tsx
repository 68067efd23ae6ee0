import './runs.css';
import { type ReactNode, use } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { WaitingRuns } from '../gates/waiting-runs.ts';
import { summarizeError } from '../run/summarize-error.ts';
import { costText } from '../ui/figures.ts';
import { StatusBadge } from '../ui/status.tsx';
import { Duration, When } from '../ui/time.tsx';
import { inputText, RunLink } from './run-link.tsx';

export function RunTable({ runs }: { runs: readonly PipelineRunSummary[] }): ReactNode {
  const asking = new Set(use(WaitingRuns).value?.items.map(({ id }) => id));
  const hasCosts = runs.some(({ costCents }) => costCents > 0);
  return (
    <div className="table-frame">
      <table className="table runs">
        <thead>
          <tr>
            <th className="run-status">Status</th>
            <th>Run</th>
            <th className="figure">Started</th>
            <th className="figure">Duration</th>
            {hasCosts && <th className="figure">Cost</th>}
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <tr key={run.id}>
              <td>
                <StatusBadge status={asking.has(run.id) && !run.finishedAt ? 'asking' : run.status} />
              </td>
              <td className="lead">
                <RunLink id={run.id} templateId={run.templateId} />
                {run.dryRun && <span className="tag">Dry run</span>}
                {run.parentPipelineRunId && <span className="tag">Child</span>}
                <p className={run.status === 'failed' ? 'detail error' : 'detail'}>
                  {run.error ? summarizeError(run.error) : inputText(run.input)}
                </p>
              </td>
              <td className="figure">
                <When at={run.createdAt} />
              </td>
              <td className="figure">
                <Duration from={run.createdAt} to={run.finishedAt} />
              </td>
              {hasCosts && <td className="figure">{costText({ costCents: run.costCents, tokens: 0 })}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
