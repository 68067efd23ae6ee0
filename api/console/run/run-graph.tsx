import { type ReactNode, useMemo } from 'react';
import type { Arrow } from '../../../machines/arrows.ts';
import { loopProgressText, type PipelineRunStep } from '../../../machines/run.ts';
import { LazyGraph } from '../graph/lazy-graph.tsx';
import type { ArrowLook, Paint } from '../graph/paint.ts';
import { hrefWith } from '../navigation/address.ts';
import { durationText } from '../ui/figures.ts';
import { looks, statusOfStep } from '../ui/status.tsx';
import type { RunView } from './run-view.ts';

/** Shows the template's graph, coloured by the status of the run's steps. */
export function RunGraph({ view: { template, shown, selectedStepId } }: { view: RunView }): ReactNode {
  const paint = useMemo((): Paint => {
    const steps = new Map(shown.steps.map((step) => [step.id, step]));
    return {
      step(id) {
        const step = steps.get(id);
        const isSelected = id === selectedStepId;
        const href = hrefWith({ step: isSelected ? '' : id, address: undefined });
        return step ? { status: statusOfStep(step), note: noteOf(step), isSelected, href } : {};
      },
      arrow: (arrow) => lookOf(arrow, steps.get(arrow.from), steps.get(arrow.to)),
    };
  }, [shown, selectedStepId]);

  const opens = shown.steps.filter(({ status }) => status === 'running' || status === 'suspended');
  const open = opens.find(({ block }) => !block) ?? opens[0];
  const latest = open ?? shown.steps.findLast(({ startedAt }) => startedAt !== null);
  return <LazyGraph template={template} paint={paint} focus={selectedStepId || latest?.id} />;
}

function noteOf(step: PipelineRunStep): string {
  const { status, route, attempts, startedAt, finishedAt } = step;
  const { label } = looks[statusOfStep(step)];
  const progress = loopProgressText(step);
  if (progress) return progress.replace(/^r/, 'R');
  if (step.instances && step.instances.length > 1) return label;
  if (route !== null) return `Chose ${route}`;
  if (attempts > 1) return `${label} · attempt ${attempts}`;
  const ms = startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : 0;
  return status === 'completed' && ms > 0 ? `${label} · ${durationText(ms)}` : label;
}

function lookOf({ route }: Arrow, from: PipelineRunStep | undefined, to: PipelineRunStep | undefined): ArrowLook {
  // Handlers only run in order. None depends on how the one before it ended.
  if (from?.handler) return 'open';
  if (from?.status === 'skipped' || to?.status === 'skipped') return 'dropped';
  if (route !== undefined && from?.status === 'completed' && from.route !== route) return 'dropped';
  const hasPassed = from?.status === 'completed' || (from?.status === 'failed' && to?.startedAt);
  return hasPassed ? 'taken' : 'open';
}
