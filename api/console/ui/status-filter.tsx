import type { ReactNode } from 'react';
import { hrefWith, useParam } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { looks, type Status, StatusIcon } from './status.tsx';

/** Sets `?status=`. */
export function StatusFilter({ statuses }: { statuses: readonly Status[] }): ReactNode {
  const current = useParam('status');
  return (
    <nav className="segments" aria-label="Status">
      {[undefined, ...statuses].map((status) => (
        <Link key={status ?? ''} replace href={hrefWith({ status })} aria-current={status === current}>
          {status && <StatusIcon status={status} />}
          {status ? looks[status].label : 'All'}
        </Link>
      ))}
    </nav>
  );
}
