import { Activity, ListFilter, Play, Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { runStatuses } from '../../../machines/run.ts';
import { hrefOf, useParam } from '../navigation/address.ts';
import { TemplateFilter } from '../templates/template-filter.tsx';
import { LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { ParamInput } from '../ui/param-input.tsx';
import { SinceFilter } from '../ui/since-filter.tsx';
import { StatusFilter } from '../ui/status-filter.tsx';
import { Glance } from './glance.tsx';
import { parseSearch } from './search.ts';
import { RunWithId, Suggestions } from './search-results.tsx';
import { SelectableRuns } from './selectable-runs.tsx';

export function RunsPage(): ReactNode {
  const search = parseSearch(useParam('q') ?? '');
  const filter = {
    status: useParam('status'),
    templateId: useParam('template'),
    startedBy: useParam('by')?.trim() || undefined,
    since: useParam('since'),
    ...(search.type === 'filter' && search.filter),
  };
  const start = (
    <LinkButton tone="primary" icon={Play} href={hrefOf('templates')}>
      Start a run
    </LinkButton>
  );
  const none = Object.values(filter).some(Boolean) ? (
    <Empty
      icon={ListFilter}
      title="No run fits these filters"
      action={<LinkButton href={hrefOf('')}>Show all runs</LinkButton>}
    >
      One that does will appear here by itself.
    </Empty>
  ) : (
    <Empty icon={Activity} title="No runs yet" action={start}>
      A run follows a template. Start one here, or with <code>runchart run</code> in a terminal.
    </Empty>
  );

  return (
    <div className="page">
      <PageHeader
        title="Runs"
        actions={
          <>
            <LinkButton icon={Server} href={hrefOf('workers')}>
              Workers
            </LinkButton>
            {start}
          </>
        }
      />
      <Glance />
      <section className="card run-list" aria-label="Runs">
        <div className="toolbar filters">
          <ParamInput name="q" aria-label="Search the runs" placeholder="Search by run id, or by input: branch=main" />
          <ParamInput name="by" aria-label="Started by" placeholder="Started by" />
          <SinceFilter />
        </div>
        <div className="toolbar">
          <StatusFilter statuses={runStatuses} />
          <TemplateFilter />
        </div>
        {search.type === 'id' && <RunWithId id={search.id} />}
        {search.type === 'unclear' && <Suggestions text={search.text} />}
        {search.type === 'filter' && <SelectableRuns key={JSON.stringify(filter)} filter={filter} none={none} />}
      </section>
    </div>
  );
}
