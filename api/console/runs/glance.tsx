import { type ReactNode, use } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import type { Page } from '../client/request.ts';
import { useLiveList } from '../client/use-live.ts';
import { hrefOf } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { GateCount } from '../shell/gate-count.ts';
import { looks, type Status } from '../ui/status.tsx';

type Runs = Page<PipelineRunSummary> | undefined;

const maxShown = 50;

/** Counts the gates that wait, and the runs that are running or have failed, regardless of the filter on the list below. */
export function Glance(): ReactNode {
  const gateCount = use(GateCount);
  const running = useLiveList<PipelineRunSummary>('runs?status=running', 3000, maxShown).value;
  const failed = useLiveList<PipelineRunSummary>('runs?status=failed&since=24h', 3000, maxShown).value;
  return (
    <nav className="glance" aria-label="At a glance">
      <Tile status="asking" label="Gates waiting" count={gateCount?.toLocaleString('en')} href={hrefOf('inbox')} />
      <Tile status="running" label="Running" count={countOf(running)} href={hrefOf('', { status: 'running' })} />
      <Tile
        status="failed"
        label="Failed runs of the last 24 hours"
        count={countOf(failed)}
        href={hrefOf('', { status: 'failed', since: '24h' })}
      />
    </nav>
  );
}

function countOf(runs: Runs): string | undefined {
  return runs && `${runs.items.length}${runs.nextCursor === null ? '' : '+'}`;
}

function Tile({
  status,
  label,
  count,
  href,
}: {
  status: Status;
  label: string;
  count?: string;
  href: string;
}): ReactNode {
  const { Icon, tone } = looks[status];
  return (
    <Link className="card tile" href={href} data-tone={count && count !== '0' ? tone : 'idle'}>
      <Icon />
      <b>{count ?? '–'}</b>
      <span>{label}</span>
    </Link>
  );
}
