import type { ReactNode } from 'react';
import {
  blocksAround,
  hasEnded,
  instancesOf,
  type KeyQueuePlace,
  type PipelineRun,
  type PipelineRunStep,
} from '../../../machines/run.ts';
import { useLive } from '../client/use-live.ts';
import { hrefOf, path } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { RunLink } from '../runs/run-link.tsx';
import { counted } from '../ui/figures.ts';
import { Notice } from '../ui/notice.tsx';
import { plainText } from '../ui/terminal-text.ts';
import { countFailed, type ItemList, itemHref } from './loops.ts';
import { type RunView, stepHref } from './run-view.ts';
import { summarizeError } from './summarize-error.ts';
import { useRunList } from './use-run-list.ts';

const maxLinkedItems = 5;

/** The step that failed a run. Those that failed before it were tolerated, and blocks and handlers failed after it. */
export function culpritOf({ status, steps }: PipelineRun): PipelineRunStep | undefined {
  const failed = status === 'failed' ? steps.filter((step) => step.status === 'failed') : [];
  const causes = failed.filter(({ id, handler }) => !handler && !failed.some(({ parent }) => parent === id));
  const inFailedBlocks = causes.filter((step) => blocksAround(steps, step).every((block) => block.status === 'failed'));
  return (inFailedBlocks.length > 0 ? inFailedBlocks : failed)
    .toSorted((a, b) => (a.finishedAt ?? '').localeCompare(b.finishedAt ?? ''))
    .at(-1);
}

export function RunNotices({ view }: { view: RunView }): ReactNode {
  const { live, failures } = view;
  const { error, warnings, steps } = live;
  const failedLoops = steps.filter(
    ({ id, block, status }) => block?.type === 'each' && status !== 'pending' && countFailed(failures, id) > 0,
  );
  return (
    <>
      {live.status === 'queued' && <QueueNotice run={live} />}
      <WorkerNotices run={live} />
      {error && (
        <Notice tone="bad">
          <ErrorText error={error} />
        </Notice>
      )}
      {steps.map((step) => step.handler && <HandlerNotice key={step.id} run={live} step={step} />)}
      {failedLoops.map(({ id }) => (
        <FailedItems key={id} view={view} loopId={id} />
      ))}
      {warnings.length > 0 && <Notice tone="wait">{plainText(warnings.join('\n'))}</Notice>}
    </>
  );
}

function ErrorText({ error }: { error: string }): ReactNode {
  const summary = summarizeError(error);
  const whole = plainText(error);
  if (summary === whole.trim()) return summary;
  return (
    <details className="whole-error">
      <summary>{summary}</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it */}
      <pre tabIndex={0}>{whole}</pre>
    </details>
  );
}

function QueueNotice({ run }: { run: PipelineRun }): ReactNode {
  const wait = useLive<{ wait: KeyQueuePlace | null }>(path`runs/${run.id}/key-wait`, 2000).value?.wait;
  if (wait === undefined) return null;
  if (!wait) return <Notice tone="busy">This run waits for a free place under its template's maxParallelRuns.</Notice>;
  return (
    <Notice tone="busy">
      This run waits for the concurrency key <b>{wait.key}</b>
      {wait.holderId && (
        <>
          , which the run <RunLink id={wait.holderId} /> holds
        </>
      )}
      . {wait.ahead === 0 ? 'It is next.' : `It is behind ${counted(wait.ahead, 'other waiting run')}.`}
    </Notice>
  );
}

/** The steps that wait for a worker get one notice for each reason. */
function WorkerNotices({ run }: { run: PipelineRun }): ReactNode {
  const waiting = run.steps.flatMap(instancesOf).filter(({ remote }) => remote?.waitingFor);
  return [...Map.groupBy(waiting, ({ remote }) => remote?.waitingFor)].map(([reason, [first, ...others]]) => (
    <Notice key={reason} tone="wait">
      <b>{first?.address}</b> {others.length > 0 ? `and ${others.length} more wait` : 'waits'} for{' '}
      <Link href={hrefOf('workers')}>a worker</Link>. {reason}.
    </Notice>
  ));
}

/** A run keeps its first error, so nothing else on the page would say that a rollback has failed too. */
function HandlerNotice({ run: { status, error }, step }: { run: PipelineRun; step: PipelineRunStep }): ReactNode {
  const link = (
    <Link replace href={stepHref(step.id)}>
      {step.id}
    </Link>
  );
  if (step.status === 'failed' && !error?.includes(`Step "${step.id}" failed`)) {
    return (
      <Notice tone="bad">
        The handler {link} failed too: {summarizeError(step.error ?? '')}
      </Notice>
    );
  }
  if (hasEnded(status) || step.parent || !['running', 'suspended'].includes(step.status)) return null;
  return <Notice tone="busy">The run's steps are over. It ends after its handlers, and is now at {link}.</Notice>;
}

function FailedItems({ view, loopId }: { view: RunView; loopId: string }): ReactNode {
  const list = useRunList<ItemList>(view, 'items', { stepId: loopId, status: 'failed', limit: maxLinkedItems }).value;
  if (!list?.total) return null;
  return (
    <Notice tone="bad">
      <div className="failed-items">
        <span>
          {counted(list.total, 'item')} of <b>{loopId}</b> failed:
        </span>
        {list.items.map((item) => (
          <Link key={item.address} replace href={itemHref(item)}>
            {item.label}
          </Link>
        ))}
        {list.nextCursor && (
          <Link replace href={stepHref(loopId)}>
            and {(list.total - list.items.length).toLocaleString('en')} more
          </Link>
        )}
      </div>
    </Notice>
  );
}
