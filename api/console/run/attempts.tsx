import type { ReactNode } from 'react';
import type { PipelineRunStep } from '../../../machines/run.ts';
import { type Status, StatusBadge, statusOfStep } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';
import { Value } from '../ui/values.tsx';
import { concerns, type HistoryEntry } from './history.ts';

interface Attempt {
  status: Status;
  endedAt: string | null;
  error: string | null;
}

/** The journal has an entry for each attempt that failed. The last attempt is read from the step itself. */
function attemptsOf(history: readonly HistoryEntry[], step: PipelineRunStep): Attempt[] {
  let since = 0;
  const failures = history.flatMap((entry): Attempt[] => {
    const timedOut = entry.type === 'timer.fired' && (entry.timer === 'timeout' || entry.timer === 'deadline');
    if (concerns(entry, step.id) && entry.type === 'timer.fired' && entry.timer === 'backoff') since = 0;
    if (entry.type === 'run.retried') since = 0;
    if (!concerns(entry, step.id) || !(entry.type === 'step.failed' || timedOut)) return [];
    since = entry.seq;
    return [{ status: 'failed', endedAt: entry.at, error: 'error' in entry ? entry.error : 'It ran out of time' }];
  });
  const last = { status: statusOfStep(step), endedAt: step.finishedAt, error: step.error };
  if (step.status === 'failed') return [...failures.filter(({ endedAt }) => endedAt !== step.finishedAt), last];
  const isBetweenAttempts = since > 0;
  return step.attempts === 0 || isBetweenAttempts ? failures : [...failures, last];
}

export function Attempts({ history, step }: { history: readonly HistoryEntry[]; step: PipelineRunStep }): ReactNode {
  const attempts = attemptsOf(history, step);
  if (attempts.length === 0) return <p className="none">This step has made no attempt.</p>;
  return (
    <ol className="attempts">
      {attempts.map(({ status, endedAt, error }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: an attempt is known by its number
        <li key={index}>
          <div className="actions">
            <b>Attempt {index + 1}</b>
            <StatusBadge status={status} />
            <span className="muted">{endedAt && <When at={endedAt} />}</span>
          </div>
          {status === 'failed' && error && <Value value={error} />}
        </li>
      ))}
    </ol>
  );
}
