import { Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useLack } from '../client/caller.ts';
import { send } from '../client/request.ts';
import { useAction } from '../client/use-action.ts';
import { useLive } from '../client/use-live.ts';
import { DeliveryList } from '../deliveries/delivery-list.tsx';
import { LazyGraph } from '../graph/lazy-graph.tsx';
import { hrefOf, navigate, path } from '../navigation/address.ts';
import { RunList } from '../runs/run-list.tsx';
import { confirmed } from '../shell/confirmation.tsx';
import { Button, LinkButton } from '../ui/button.tsx';
import { Facts } from '../ui/facts.tsx';
import { costText } from '../ui/figures.ts';
import { Loaded } from '../ui/loaded.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { RunButton } from './run-button.tsx';
import {
  type Source,
  type Template,
  type Trigger,
  templateHref,
  trailTo,
  useTemplate,
  useTriggers,
} from './template.ts';
import { TemplateSwitch } from './template-switch.tsx';
import { Triggers } from './triggers.tsx';

export function TemplatePage({ id }: { id: string }): ReactNode {
  const triggers = useTriggers(id);
  return (
    <Loaded live={useTemplate(id)}>
      {(template) => (
        <div className="page full">
          <Header template={template} triggers={triggers.value?.items} />
          <div className="halves">
            <section className="card pane" aria-label="Steps">
              <Steps key={template.version} template={template} />
            </section>
            <div className="stack">
              <Triggers template={template} triggers={triggers} />
              <section className="card pane" aria-label="Activity">
                <Tabs
                  label="Activity"
                  tabs={[
                    {
                      label: 'Runs',
                      content: (
                        <RunList
                          filter={{ templateId: id }}
                          none={<p className="none">It has no runs yet. Start one with Run.</p>}
                        />
                      ),
                    },
                    {
                      label: 'Deliveries',
                      content: (
                        <DeliveryList
                          filter={{ templateId: id }}
                          none={<p className="none">Nothing has reached its triggers yet.</p>}
                        />
                      ),
                    },
                  ]}
                />
              </section>
            </div>
          </div>
        </div>
      )}
    </Loaded>
  );
}

/** A version never changes, so its graph is laid out once however often the template is read. */
function Steps({ template }: { template: Template }): ReactNode {
  const [first] = useState(template);
  return <LazyGraph template={first} />;
}

function Header({ template, triggers }: { template: Template; triggers: Trigger[] | undefined }): ReactNode {
  const { id, name, description, version, isEnabled, maxParallelRuns, maxCostCents = 0 } = template;
  const lack = useLack('admin');
  const { perform } = useAction('The template was not deleted');
  const file = useLive<Source>(path`templates/${id}/source`, 15_000).value?.file;
  const remove = async (): Promise<void> => {
    const text = [
      'Its triggers go with it. Its runs are kept, and go on.',
      triggers?.some(({ url }) => url) && 'The address of each webhook stops working for good.',
      file && `It comes back from ${file} when that file changes or the server restarts.`,
    ]
      .filter(Boolean)
      .join(' ');
    if (!(await confirmed({ title: `Delete ${name}?`, text, action: 'Delete the template' }))) return;
    await send('DELETE', path`templates/${id}`);
    navigate(hrefOf('templates'));
  };
  const actions = (
    <>
      <Button icon={Trash2} lack={lack} onClick={() => perform(remove)}>
        Delete
      </Button>
      <LinkButton icon={Pencil} href={templateHref(id, 'edit')}>
        {lack ? 'Source' : 'Edit'}
      </LinkButton>
      <RunButton tone="primary" template={template} triggers={triggers} />
    </>
  );
  const badges = (
    <span className="actions muted">
      <TemplateSwitch template={template} />
      {isEnabled ? 'On' : 'Off'}
    </span>
  );
  return (
    <PageHeader title={name} trail={trailTo()} badges={badges} actions={actions}>
      {description && <p>{description}</p>}
      <Facts
        of={{
          Id: id,
          Version: version,
          File: file,
          'Runs at once': maxParallelRuns,
          Budget: costText({ costCents: maxCostCents, tokens: 0 }),
        }}
      />
    </PageHeader>
  );
}
