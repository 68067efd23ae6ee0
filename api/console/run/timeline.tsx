import './timeline.css';
import { type CSSProperties, type ReactNode, useMemo } from 'react';
import { blocksAround } from '../../../machines/run.ts';
import { FoldButton, useFolded } from '../graph/folding.tsx';
import { Link } from '../navigation/link.tsx';
import { durationText } from '../ui/figures.ts';
import { looks, StatusIcon } from '../ui/status.tsx';
import { widthOfName } from '../ui/text-width.ts';
import { useNow } from '../ui/time.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { isLoop } from './loops.ts';
import { type RunView, stepHref } from './run-view.ts';
import { lookOfStep } from './step-look.ts';

const indent = 14;
/** A row's fold button and icon take this much of the first column. */
const iconsWidth = 52;

/** Shows each step as a bar on the run's time axis. */
export function Timeline({ view }: { view: RunView }): ReactNode {
  const { live, shown, history, moment, selectedStepId } = view;
  const [folded] = useFolded();
  const rows = useMemo(() => {
    const parents = new Set(shown.steps.map(({ parent }) => parent));
    return shown.steps.flatMap((step) => {
      const around = blocksAround(shown.steps, step);
      if (around.some(({ id }) => folded.includes(id))) return [];
      const width = indent * around.length + iconsWidth + widthOfName(step.id);
      return { step, depth: around.length, width, canFold: parents.has(step.id) };
    });
  }, [shown, folded]);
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
    if (!rows[index]) return null;
    const { step, depth, canFold } = rows[index];
    const { status, note } = lookOfStep(view, step);
    const remark = step.handler ? 'Handler' : (isLoop(step) || step.pause || step.remote) && note;
    const from = step.startedAt ? Date.parse(step.startedAt) : undefined;
    const ms = from === undefined ? 0 : (step.finishedAt ? Date.parse(step.finishedAt) : upTo) - from;
    return (
      <div key={step.id} className="timeline-row" data-selected={step.id === selectedStepId}>
        <span className="timeline-step" style={{ paddingInlineStart: indent * depth }}>
          {canFold ? <FoldButton id={step.id} /> : <span className="fold" />}
          <StatusIcon status={status} />
          <Link replace href={stepHref(step.id)} title={step.id} aria-current={step.id === selectedStepId}>
            {step.id}
          </Link>
        </span>
        <span className="timeline-track">
          {remark && <small>{remark}</small>}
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
      </div>
    );
  };

  return (
    <div
      className="pane timeline-pane"
      style={{ '--names': `${Math.max(...rows.map(({ width }) => width))}px` } as CSSProperties}
    >
      <div className="timeline-row timeline-scale">
        <span>Step</span>
        <span>
          <span>0</span>
          <span>{durationText(span / 2)}</span>
          <span>{durationText(span)}</span>
        </span>
      </div>
      <VirtualList label="Timeline of the steps" className="timeline" count={rows.length} rowHeight={36} row={row} />
    </div>
  );
}
