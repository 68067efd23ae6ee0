import { type ReactNode, use } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import type { Page } from '../client/request.ts';
import { useLiveList } from '../client/use-live.ts';
import { countOf, WaitingRuns } from '../gates/waiting-runs.ts';
import { hrefOf } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { looks, type Status } from '../ui/status.tsx';

type Runs = Page<PipelineRunSummary> | undefined;

const maxShown = 50;
const dayMs = 86_400_000;

/** Summarises the runs that wait, are running or have failed, regardless of the filter on the list below. */
export function Glance(): ReactNode {
  const waiting = use(WaitingRuns).value;
  const running = useLiveList<PipelineRunSummary>('runs?status=running', 3000, maxShown).value;
  const failed = useLiveList<PipelineRunSummary>('runs?status=failed', 3000, maxShown).value;
  return (
    <nav className="glance" aria-label="At a glance">
      <Tile status="asking" label="Waiting for you" runs={waiting} href={hrefOf('inbox')} />
      <Tile status="running" label="Running" runs={running} href={hrefOf('', { status: 'running' })} />
      <Tile
        status="failed"
        label="Failed in 24 hours"
        runs={ofLastDay(failed)}
        href={hrefOf('', { status: 'failed' })}
      />
    </nav>
  );
}

function ofLastDay(runs: Runs): Runs {
  if (!runs) return undefined;
  const items = runs.items.filter(({ finishedAt }) => Date.now() - Date.parse(finishedAt ?? '') < dayMs);
  return { items, nextCursor: items.length === runs.items.length ? runs.nextCursor : null };
}

function Tile({ status, label, runs, href }: { status: Status; label: string; runs: Runs; href: string }): ReactNode {
  const { Icon, tone } = looks[status];
  return (
    <Link className="card tile" href={href} data-tone={runs?.items.length ? tone : 'idle'}>
      <Icon />
      <b>{runs ? countOf(runs) : '–'}</b>
      <span>{label}</span>
    </Link>
  );
}
