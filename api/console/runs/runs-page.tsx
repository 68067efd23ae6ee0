import { Activity, ListFilter, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { runStatuses } from '../../../machines/run.ts';
import { hrefOf, useParam } from '../navigation/address.ts';
import { TemplateFilter } from '../templates/template-filter.tsx';
import { LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { StatusFilter } from '../ui/status-filter.tsx';
import { Glance } from './glance.tsx';
import { RunList } from './run-list.tsx';

export function RunsPage(): ReactNode {
  const filter = { status: useParam('status'), templateId: useParam('template') };
  const start = (
    <LinkButton tone="primary" icon={Play} href={hrefOf('templates')}>
      Start a run
    </LinkButton>
  );
  const none =
    filter.status || filter.templateId ? (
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
      <PageHeader title="Runs" actions={start} />
      <Glance />
      <section className="card" aria-label="Runs">
        <div className="toolbar">
          <StatusFilter statuses={runStatuses} />
          <TemplateFilter />
        </div>
        <RunList filter={filter} none={none} />
      </section>
    </div>
  );
}
