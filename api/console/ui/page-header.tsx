import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from '../navigation/link.tsx';

interface Props {
  title: string;
  /** The pages above this one. */
  trail?: { label: string; href: string }[];
  badges?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function PageHeader({ title, trail = [], badges, actions, children }: Props): ReactNode {
  return (
    <div className="page-header">
      <title>{`${title} · Runchart`}</title>
      <div className="page-title">
        {trail.map(({ label, href }) => (
          <Link key={href} className="crumb" href={href}>
            <span>{label}</span>
            <ChevronRight />
          </Link>
        ))}
        <h1>{title}</h1>
        {badges}
      </div>
      {actions && <div className="actions">{actions}</div>}
      {children && <div className="page-about">{children}</div>}
    </div>
  );
}
