import './templates.css';
import { Plus, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { hrefOf } from '../navigation/address.ts';
import { LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { useTemplates } from './template.ts';
import { TemplateTable } from './template-table.tsx';

export function TemplatesPage(): ReactNode {
  const own = useTemplates(false);
  const builtIn = useTemplates(true).value?.items ?? [];
  const [sought, setSought] = useState('');
  const write = (
    <LinkButton tone="primary" icon={Plus} href={hrefOf('new-template')}>
      New template
    </LinkButton>
  );
  const search = (
    <input
      type="search"
      aria-label="Find a template"
      placeholder="Find a template"
      onChange={({ target }) => setSought(target.value)}
    />
  );
  return (
    <div className="page">
      <PageHeader
        title="Templates"
        actions={
          <>
            {search}
            {write}
          </>
        }
      />
      <Loaded live={own}>
        {({ items }) => (
          <>
            <section className="card" aria-label="Your templates">
              {items.length > 0 ? (
                <TemplateTable templates={items} sought={sought} />
              ) : (
                <Empty icon={Workflow} title="You have no templates yet" action={write}>
                  A template is a pipeline's steps, in YAML. Write one here, or make a project with{' '}
                  <code>runchart init</code>.
                </Empty>
              )}
            </section>
            {builtIn.length > 0 && (
              <section className="card" aria-label="Built-in templates">
                <div className="toolbar">
                  <h2>Built in</h2>
                  <span className="muted">They come with Runchart. One that you edit becomes yours.</span>
                </div>
                <TemplateTable templates={builtIn} sought={sought} />
              </section>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
