import './audit.css';
import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AuditEntry } from '../../audit.ts';
import { useGrowingList } from '../client/use-growing-list.ts';
import { hrefOf, hrefWith, useParam, withQuery } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { ShowMore } from '../ui/show-more.tsx';
import { When } from '../ui/time.tsx';

export function AuditPage(): ReactNode {
  const filter = { actor: useParam('actor'), operation: useParam('operation'), target: useParam('target') };
  const entries = useGrowingList<AuditEntry>(withQuery('audit', filter), 5000);
  const shown = Object.values(filter).filter(Boolean).join(', ');
  const none = (
    <Empty icon={ScrollText} title={shown ? 'No entry fits these filters' : 'No entries yet'}>
      Every start, answer and other change is listed here, with who made it.
    </Empty>
  );
  const table = (items: AuditEntry[]): ReactNode => (
    <div className="table-frame">
      <table className="table audit">
        <thead>
          <tr>
            <th>Change</th>
            <th>Who</th>
            <th className="figure">When</th>
          </tr>
        </thead>
        <tbody>
          {items.map((entry) => (
            <Row key={entry.id} entry={entry} />
          ))}
        </tbody>
      </table>
    </div>
  );
  return (
    <div className="page">
      <PageHeader title="Audit log" actions={shown && <LinkButton href={hrefOf('audit')}>Show all</LinkButton>}>
        {shown ? `Only the entries of ${shown}.` : 'Who changed what. Choose a name or an id to see only its entries.'}
      </PageHeader>
      <section className="card" aria-label="Entries">
        <Loaded live={entries}>{({ items }) => (items.length > 0 ? table(items) : none)}</Loaded>
        <ShowMore onClick={entries.showMore} />
      </section>
    </div>
  );
}

function Row({ entry: { at, actor, operation, target, details, outcome } }: { entry: AuditEntry }): ReactNode {
  return (
    <tr>
      <td className="lead">
        <Link href={hrefWith({ operation })}>
          <b>{operation}</b>
        </Link>{' '}
        {target && (
          <Link href={hrefWith({ target })}>
            <code>{target}</code>
          </Link>
        )}{' '}
        {outcome !== 'done' && (
          <span className="badge" data-tone={outcome === 'refused' ? 'bad' : 'wait'}>
            {outcome === 'refused' ? 'Refused' : 'Outcome unknown'}
          </span>
        )}
        <p className="muted">
          {Object.entries(details)
            .map(([name, value]) => `${name}: ${value}`)
            .join(' · ')}
        </p>
      </td>
      <td>
        {actor === null ? <span className="muted">Nobody named</span> : <Link href={hrefWith({ actor })}>{actor}</Link>}
      </td>
      <td className="figure">
        <When at={at} />
      </td>
    </tr>
  );
}
