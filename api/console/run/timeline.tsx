import './timeline.css';
import type { ReactNode } from 'react';
import { blocksAround } from '../../../machines/run.ts';
import { hrefWith } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { durationText } from '../ui/figures.ts';
import { looks, StatusIcon, statusOfStep } from '../ui/status.tsx';
import { useNow } from '../ui/time.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import type { RunView } from './run-view.ts';

/** Shows each step as a bar on the run's time axis. */
export function Timeline({ view: { live, shown, history, moment, selectedStepId } }: { view: RunView }): ReactNode {
  const now = useNow();
  const start = Date.parse(live.createdAt);
  // This browser's clock may be behind the server's.
  const end = live.finishedAt
    ? Date.parse(live.finishedAt)
    : Math.max(now, Date.parse(history.at(-1)?.at ?? live.createdAt));
  const span = Math.max(1, end - start);
  const upTo = moment ? Date.parse(moment.at) : end;
  const share = (ms: number): string => `${Math.min(100, Math.max(0, (100 * ms) / span))}%`;

  const row = (index: number): ReactNode => {
    const step = shown.steps[index];
    if (!step) return null;
    const status = statusOfStep(step);
    const from = step.startedAt ? Date.parse(step.startedAt) : undefined;
    const ms = from === undefined ? 0 : (step.finishedAt ? Date.parse(step.finishedAt) : upTo) - from;
    return (
      <Link
        key={step.id}
        className="timeline-row"
        replace
        href={hrefWith({ step: step.id, address: undefined })}
        aria-current={step.id === selectedStepId}
      >
        <span className="timeline-step" style={{ paddingInlineStart: 14 * blocksAround(shown.steps, step).length }}>
          <StatusIcon status={status} />
          <span>{step.id}</span>
        </span>
        <span className="timeline-track">
          {from !== undefined && (
            <i
              data-tone={looks[status].tone}
              role="img"
              aria-label={looks[status].label}
              style={{ left: share(from - start), width: share(ms) }}
            />
          )}
        </span>
        <span className="timeline-figure">{from === undefined ? looks[status].label : durationText(ms)}</span>
      </Link>
    );
  };

  return (
    <>
      <div className="timeline-row timeline-scale">
        <span>Step</span>
        <span>
          <span>0</span>
          <span>{durationText(span / 2)}</span>
          <span>{durationText(span)}</span>
        </span>
      </div>
      <VirtualList
        label="Timeline of the steps"
        className="timeline"
        count={shown.steps.length}
        rowHeight={32}
        row={row}
      />
    </>
  );
}
