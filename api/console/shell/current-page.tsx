import { lazy, type ReactNode, Suspense } from 'react';
import { AuditPage } from '../audit/audit-page.tsx';
import { DeliveriesPage } from '../deliveries/deliveries-page.tsx';
import { InboxPage } from '../gates/inbox-page.tsx';
import type { PageName } from '../navigation/pages.ts';
import { RunPage } from '../run/run-page.tsx';
import { RunsPage } from '../runs/runs-page.tsx';
import { LaunchPage } from '../templates/launch-page.tsx';
import { TemplatePage } from '../templates/template-page.tsx';
import { TemplatesPage } from '../templates/templates-page.tsx';
import { Loading } from '../ui/loaded.tsx';

const EditorPage = lazy(async () => ({ default: (await import('../editor/editor-page.tsx')).EditorPage }));

export function CurrentPage({ name = 'runs', id }: { name: PageName | undefined; id: string }): ReactNode {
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
    case 'audit':
      return <AuditPage />;
    case 'edit':
    case 'newTemplate':
      return (
        <Suspense fallback={<Loading />}>
          <EditorPage id={name === 'edit' ? id : undefined} />
        </Suspense>
      );
  }
}
