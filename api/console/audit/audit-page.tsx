import './audit.css';
import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AuditEntry } from '../../audit.ts';
import { useGrowingList } from '../client/use-growing-list.ts';
import { hrefOf, useParam, withQuery } from '../navigation/address.ts';
import { LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { ParamInput } from '../ui/param-input.tsx';
import { ShowMore } from '../ui/show-more.tsx';
import { SinceFilter } from '../ui/since-filter.tsx';
import { AuditRow, OperationFilter } from './audit-row.tsx';

export function AuditPage(): ReactNode {
  const filter = {
    actor: useParam('actor')?.trim() || undefined,
    operation: useParam('operation'),
    target: useParam('target')?.trim() || undefined,
    since: useParam('since'),
  };
  const entries = useGrowingList<AuditEntry>(withQuery('audit', filter), 5000);
  const isFiltered = Object.values(filter).some(Boolean);
  const none = (
    <Empty icon={ScrollText} title={isFiltered ? 'No entry fits these filters' : 'No entries yet'}>
      Every start, answer and other change is listed here, with who made it.
    </Empty>
  );
  const table = (items: AuditEntry[]): ReactNode => (
    <div className="table-frame">
      <table className="table audit">
        <thead>
          <tr>
            <th>Change</th>
            <th className="who">Who</th>
            <th className="figure">When</th>
          </tr>
        </thead>
        <tbody>
          {items.map((entry) => (
            <AuditRow key={entry.id} entry={entry} />
          ))}
        </tbody>
      </table>
    </div>
  );
  return (
    <div className="page">
      <PageHeader title="Audit log" actions={isFiltered && <LinkButton href={hrefOf('audit')}>Show all</LinkButton>}>
        Who changed what. Choose a change, a name or an id to see only its entries.
      </PageHeader>
      <section className="card" aria-label="Entries">
        <div className="toolbar filters">
          <ParamInput name="target" aria-label="Id" placeholder="Whole id of a run, template or token" />
          <ParamInput name="actor" aria-label="Who" placeholder="Who" />
          <OperationFilter />
          <SinceFilter />
        </div>
        <Loaded live={entries}>{({ items }) => (items.length > 0 ? table(items) : none)}</Loaded>
        <ShowMore onClick={entries.showMore} />
      </section>
    </div>
  );
}
