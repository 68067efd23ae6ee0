import './runs.css';
import { type ReactNode, use } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { WaitingRuns } from '../gates/waiting-runs.ts';
import { summarizeError } from '../run/summarize-error.ts';
import { costText, shortId } from '../ui/figures.ts';
import { StatusBadge } from '../ui/status.tsx';
import { Duration, When } from '../ui/time.tsx';
import { inputText, RunLink } from './run-link.tsx';

interface Props {
  runs: readonly PipelineRunSummary[];
  /** With this, each row has a checkbox. */
  selection?: { ids: { has(id: string): boolean }; toggle(run: PipelineRunSummary): void };
}

export function RunTable({ runs, selection }: Props): ReactNode {
  const asking = new Set(use(WaitingRuns).value?.items.map(({ id }) => id));
  const hasCosts = runs.some(({ costCents }) => costCents > 0);
  return (
    <div className="table-frame">
      <table className="table runs">
        <thead>
          <tr>
            {selection && (
              <th className="run-choice">
                <span className="unseen">Selected</span>
              </th>
            )}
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
              {selection && (
                <td className="run-choice">
                  <label>
                    <input
                      type="checkbox"
                      aria-label={`Select ${run.templateId} ${shortId(run.id)}`}
                      checked={selection.ids.has(run.id)}
                      onChange={() => selection.toggle(run)}
                    />
                  </label>
                </td>
              )}
              <td>
                <StatusBadge status={asking.has(run.id) && !run.finishedAt ? 'asking' : run.status} />
              </td>
              <td className="lead">
                <RunLink id={run.id} templateId={run.templateId} />
                {run.dryRun && <span className="tag">Dry run</span>}
                {run.parentPipelineRunId && <span className="tag">Child</span>}
                <p className={run.status === 'failed' ? 'detail error' : 'detail'}>{detailOf(run)}</p>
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

function detailOf({ error, waitsForKey, input }: PipelineRunSummary): string {
  if (error) return summarizeError(error);
  const wait = waitsForKey !== undefined && `Waits for the concurrency key ${waitsForKey}`;
  return [wait, inputText(input)].filter(Boolean).join(' · ');
}
