import type { ReactNode } from 'react';
import type { PipelineRun } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { hrefOf } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { RunLink } from '../runs/run-link.tsx';
import { templateHref } from '../templates/template.ts';
import { CopyButton } from '../ui/copy-button.tsx';
import { Facts } from '../ui/facts.tsx';
import { costText, shortId } from '../ui/figures.ts';
import { PageHeader } from '../ui/page-header.tsx';
import { type Status, StatusBadge, statusOfStep } from '../ui/status.tsx';
import { Duration, When } from '../ui/time.tsx';
import { RunActions } from './run-actions.tsx';
import type { RunView } from './run-view.ts';

export function RunHeader({ view: { live: run, template, history } }: { view: RunView }): ReactNode {
  const [first] = history;
  const original = first?.type === 'run.created' ? first.fork?.runId : undefined;
  const facts = {
    Run: (
      <>
        <span className="mono" title={run.id}>
          {shortId(run.id)}
        </span>
        <CopyButton text={run.id} what="the run's id" />
      </>
    ),
    Template: (
      <Link href={templateHref(run.templateId)}>
        {run.templateId} v{run.templateVersion}
      </Link>
    ),
    Started: <When at={run.createdAt} />,
    'Started by': run.startedBy,
    Duration: <Duration from={run.createdAt} to={run.finishedAt} />,
    Cost: costText(run),
    'Called by': run.parentPipelineRunId && <RunLink id={run.parentPipelineRunId} />,
    'Fork of': original && <RunLink id={original} />,
    Changes: !useLack('admin') && <Link href={hrefOf('audit', { target: run.id })}>Audit log</Link>,
  };
  return (
    <PageHeader
      title={template.name}
      trail={[{ label: 'Runs', href: hrefOf('') }]}
      badges={
        <span className="actions" role="status" aria-label="Status of the run">
          <StatusBadge status={statusOfRun(run)} />
          {run.dryRun && <span className="tag">Dry run</span>}
        </span>
      }
      actions={<RunActions run={run} history={history} />}
    >
      <Facts of={facts} />
    </PageHeader>
  );
}

/** A running run in which nothing executes shows what its steps wait for. */
function statusOfRun({ status, steps }: PipelineRun): Status {
  // A block is running whatever the steps in it do.
  const blocks = new Set(steps.flatMap(({ parent, handler }) => (handler ? [] : parent)));
  const statuses = steps.flatMap((step) => (blocks.has(step.id) && !step.pause ? [] : statusOfStep(step)));
  if (statuses.includes('asking')) return 'asking';
  if (status !== 'running' || statuses.includes('running')) return status;
  return statuses.find((each) => each === 'retrying' || each === 'unclaimed') ?? status;
}
