import './templates.css';
import { Play, Plus, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { splitTrigger } from '../../../machines/trigger.ts';
import { hrefOf } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { type Template, templateHref, useTemplates } from './template.ts';
import { TemplateSwitch } from './template-switch.tsx';

export function TemplatesPage(): ReactNode {
  const templates = useTemplates();
  const [sought, setSought] = useState('');
  const fits = ({ id, name, description = '' }: Template): boolean =>
    `${id} ${name} ${description}`.toLowerCase().includes(sought.toLowerCase());
  const write = (
    <LinkButton tone="primary" icon={Plus} href={hrefOf('new-template')}>
      New template
    </LinkButton>
  );
  return (
    <div className="page">
      <PageHeader title="Templates" actions={write} />
      <div className="card">
        <Loaded live={templates}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty icon={Workflow} title="No templates yet" action={write}>
                A template is a pipeline's steps, in YAML. Write one here, or make a project with{' '}
                <code>runchart init</code>.
              </Empty>
            ) : (
              <>
                <div className="toolbar">
                  <input
                    type="search"
                    aria-label="Find a template"
                    placeholder="Find a template"
                    onChange={({ target }) => setSought(target.value)}
                  />
                </div>
                {items.some(fits) ? (
                  <TemplateTable templates={items.filter(fits)} />
                ) : (
                  <p className="none">No template has these words.</p>
                )}
              </>
            )
          }
        </Loaded>
      </div>
    </div>
  );
}

function TemplateTable({ templates }: { templates: Template[] }): ReactNode {
  return (
    <div className="table-frame">
      <table className="table templates">
        <thead>
          <tr>
            <th className="template-switch">On</th>
            <th>Template</th>
            <th className="template-triggers">Started by</th>
            <th className="figure">
              <span className="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {templates.map((template) => (
            <tr key={template.id}>
              <td>
                <TemplateSwitch template={template} />
              </td>
              <td className="lead">
                <Link className="name" href={templateHref(template.id)}>
                  {template.name}
                </Link>
                <span className="mono muted">
                  {template.name !== template.id && template.id} v{template.version}
                </span>
                <p className="detail">{template.description}</p>
              </td>
              <td>
                <span className="tags">
                  {template.on.map(splitTrigger).map(({ type, config }) => (
                    <span key={type} className="tag">
                      {config.schedule ?? type}
                    </span>
                  ))}
                </span>
              </td>
              <td className="figure">
                {template.isEnabled && (
                  <LinkButton icon={Play} href={templateHref(template.id, 'run')} aria-label={`Run ${template.name}`}>
                    Run
                  </LinkButton>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
