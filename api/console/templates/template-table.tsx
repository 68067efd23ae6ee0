import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { type StoredTrigger, splitTrigger } from '../../../machines/trigger.ts';
import type { Page } from '../client/request.ts';
import { useLive, useLiveList } from '../client/use-live.ts';
import { path, withQuery } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { runHref } from '../runs/run-link.tsx';
import { LinkButton } from '../ui/button.tsx';
import { shortId } from '../ui/figures.ts';
import { looks, StatusIcon } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';
import { useInView } from '../ui/use-in-view.ts';
import { type Template, templateHref } from './template.ts';
import { TemplateSwitch } from './template-switch.tsx';

/** Keeps the templates that contain the words of the search. */
export function TemplateTable({ templates, sought }: { templates: Template[]; sought: string }): ReactNode {
  const found = templates.filter(({ id, name, description = '' }) =>
    `${id} ${name} ${description}`.toLowerCase().includes(sought.toLowerCase()),
  );
  if (found.length === 0) return <p className="none">None of these has the words that you typed.</p>;
  return (
    <div className="table-frame">
      <table className="table templates">
        <thead>
          <tr>
            <th className="template-switch">On</th>
            <th>Template</th>
            <th className="template-triggers">Started by</th>
            <th className="template-runs">Latest runs</th>
            <th className="figure">
              <span className="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {found.map((template) => (
            <Row key={template.id} template={template} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A row asks for its runs and its schedule only while it is in view. */
function Row({ template }: { template: Template }): ReactNode {
  const { id, name, description, isEnabled } = template;
  const [row, isInView] = useInView();
  const triggers = template.on.map(splitTrigger);
  return (
    <tr ref={row}>
      <td>
        <TemplateSwitch template={template} />
      </td>
      <td className="lead">
        <Link className="name" href={templateHref(id)}>
          {name}
        </Link>
        {name !== id && <span className="mono muted">{id}</span>}
        <p className="detail">{description}</p>
      </td>
      <td className="template-starts">
        <span className="tags">
          {triggers.map(({ type, config }) => (
            <span key={`${type} ${config.entryId}`} className="tag">
              {config.schedule ?? type}
            </span>
          ))}
          {isInView && isEnabled && triggers.some(({ config }) => config.schedule) && <NextRun templateId={id} />}
        </span>
      </td>
      <td>{isInView && <LatestRuns templateId={id} />}</td>
      <td className="figure">
        {isEnabled && (
          <LinkButton icon={Play} href={templateHref(id, 'run')} aria-label={`Run ${name}`}>
            Run
          </LinkButton>
        )}
      </td>
    </tr>
  );
}

function NextRun({ templateId }: { templateId: string }): ReactNode {
  const triggers = useLive<Page<StoredTrigger>>(path`templates/${templateId}/triggers`, 15_000).value?.items;
  const next = triggers?.flatMap(({ nextRunAt }) => nextRunAt ?? []).sort()[0];
  return <small>{next ? <When at={next} /> : triggers && 'schedule off'}</small>;
}

function LatestRuns({ templateId }: { templateId: string }): ReactNode {
  const runs = useLiveList<PipelineRunSummary>(withQuery('runs', { templateId }), 10_000, 5).value?.items;
  return (
    <span className="latest-runs">
      {runs?.map(({ id, status }) => (
        <Link
          key={id}
          href={runHref(id)}
          title={looks[status].label}
          aria-label={`${shortId(id)}: ${looks[status].label}`}
        >
          <StatusIcon status={status} />
        </Link>
      ))}
    </span>
  );
}
