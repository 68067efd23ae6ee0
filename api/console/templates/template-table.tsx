import type { ReactNode } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { splitTrigger } from '../../../machines/trigger.ts';
import { useLiveList, useSource } from '../client/use-live.ts';
import { withQuery } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { runHref } from '../runs/run-link.tsx';
import { shortId } from '../ui/figures.ts';
import { looks, StatusIcon } from '../ui/status.tsx';
import { useInView } from '../ui/use-in-view.ts';
import { NextRun } from './next-run.tsx';
import { RunButton } from './run-button.tsx';
import { fetchTriggers, type Template, type Trigger, templateHref } from './template.ts';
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

/** A row asks for its runs and its triggers only while it is in view. */
function Row({ template }: { template: Template }): ReactNode {
  const { id, name, description, isEnabled } = template;
  const [row, isInView] = useInView();
  const triggers = template.on.map(splitTrigger);
  const stored = useSource<Trigger[]>(
    `${id} ${isInView}`,
    async (_, give) => {
      if (isInView && isEnabled) give(await fetchTriggers(id));
    },
    15_000,
  ).value;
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
          {stored && isEnabled && triggers.some(({ config }) => config.schedule) && <NextOfAll triggers={stored} />}
        </span>
      </td>
      <td>{isInView && <LatestRuns templateId={id} />}</td>
      <td className="figure">
        {isEnabled && <RunButton template={template} triggers={stored} aria-label={`Run ${name}`} />}
      </td>
    </tr>
  );
}

function NextOfAll({ triggers }: { triggers: Trigger[] }): ReactNode {
  const [next] = triggers
    .flatMap(({ nextRunAt: at, timezone }) => (at === undefined ? [] : { at, timezone }))
    .sort((a, b) => a.at.localeCompare(b.at));
  return <small>{next ? <NextRun {...next} /> : 'schedule off'}</small>;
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
