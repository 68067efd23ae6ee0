import { Activity, Inbox, LogOut, ScrollText, Webhook, Workflow } from 'lucide-react';
import { type ReactNode, use } from 'react';
import { CallerContext } from '../client/caller.ts';
import { session, signInOptions, signOut } from '../client/session.ts';
import { useAction } from '../client/use-action.ts';
import { hrefOf } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import type { PageName } from '../navigation/pages.ts';
import { IconButton } from '../ui/button.tsx';
import { GateCount } from './gate-count.ts';
import logo from './logo.svg';
import { ThemeButton } from './theme-button.tsx';
import { WorkspacePicker } from './workspace-picker.tsx';

const sections = [
  { label: 'Runs', to: '', Icon: Activity, pages: ['runs', 'run', 'workers'] },
  { label: 'Inbox', to: 'inbox', Icon: Inbox, pages: ['inbox'] },
  {
    label: 'Templates',
    to: 'templates',
    Icon: Workflow,
    pages: ['templates', 'template', 'launch', 'edit', 'newTemplate'],
  },
  { label: 'Deliveries', to: 'deliveries', Icon: Webhook, pages: ['deliveries'] },
];
const adminSections = [...sections, { label: 'Audit', to: 'audit', Icon: ScrollText, pages: ['audit'] }];

export function TopBar({ page = 'runs' }: { page: PageName | undefined }): ReactNode {
  const { name, scopes } = use(CallerContext);
  const gateCount = use(GateCount) ?? 0;
  return (
    <header className="top-bar">
      <Link className="brand" aria-label="Runchart" href={hrefOf('')}>
        <img src={logo} alt="" width={24} height={24} />
        <span>Runchart</span>
      </Link>
      <nav aria-label="Sections">
        {(scopes.includes('admin') ? adminSections : sections).map(({ label, to, Icon, pages }) => (
          <Link key={to} href={hrefOf(to)} aria-current={pages.includes(page) ? 'page' : undefined}>
            <Icon />
            {label}
            {to === 'inbox' && gateCount > 0 && <span className="count">{gateCount.toLocaleString('en')}</span>}
          </Link>
        ))}
      </nav>
      <WorkspacePicker />
      <span className="caller" title={`Signed in as ${name}. Scopes: ${scopes.join(', ')}`}>
        {name}
      </span>
      <ThemeButton />
      <SignOutButton />
    </header>
  );
}

function SignOutButton(): ReactNode {
  const { perform } = useAction('You are still signed in');
  // A host service ends its own sessions.
  if (session.get().context.token === null && !signInOptions.singleSignOnUrl) return null;
  return <IconButton icon={LogOut} label="Sign out" onClick={() => perform(signOut)} />;
}
