import { lazy, type ReactNode, Suspense } from 'react';
import type { PageName } from '../navigation/pages.ts';
import { RunsPage } from '../runs/runs-page.tsx';
import { Loading } from '../ui/loaded.tsx';

// Only the first page comes with the console. Each of the others loads when it is first opened.
const AuditPage = lazy(async () => ({ default: (await import('../audit/audit-page.tsx')).AuditPage }));
const DeliveriesPage = lazy(async () => ({
  default: (await import('../deliveries/deliveries-page.tsx')).DeliveriesPage,
}));
const EditorPage = lazy(async () => ({ default: (await import('../editor/editor-page.tsx')).EditorPage }));
const InboxPage = lazy(async () => ({ default: (await import('../gates/inbox-page.tsx')).InboxPage }));
const LaunchPage = lazy(async () => ({ default: (await import('../templates/launch-page.tsx')).LaunchPage }));
const RunPage = lazy(async () => ({ default: (await import('../run/run-page.tsx')).RunPage }));
const TemplatePage = lazy(async () => ({ default: (await import('../templates/template-page.tsx')).TemplatePage }));
const TemplatesPage = lazy(async () => ({ default: (await import('../templates/templates-page.tsx')).TemplatesPage }));
const WorkersPage = lazy(async () => ({ default: (await import('../workers/workers-page.tsx')).WorkersPage }));

export function CurrentPage({ name = 'runs', id }: { name: PageName | undefined; id: string }): ReactNode {
  return <Suspense fallback={<Loading />}>{pageOf(name, id)}</Suspense>;
}

function pageOf(name: PageName, id: string): ReactNode {
  switch (name) {
    case 'runs':
      return <RunsPage />;
    case 'run':
      return <RunPage id={id} />;
    case 'inbox':
      return <InboxPage />;
    case 'templates':
      return <TemplatesPage />;
    case 'template':
      return <TemplatePage id={id} />;
    case 'launch':
      return <LaunchPage id={id} />;
    case 'deliveries':
      return <DeliveriesPage />;
    case 'workers':
      return <WorkersPage />;
    case 'audit':
      return <AuditPage />;
    case 'edit':
    case 'newTemplate':
      return <EditorPage id={name === 'edit' ? id : undefined} />;
  }
}
