import { type ReactNode, useMemo } from 'react';
import type { Arrow } from '../../../machines/arrows.ts';
import type { PipelineRunStep } from '../../../machines/run.ts';
import { LazyGraph } from '../graph/lazy-graph.tsx';
import type { ArrowLook, Paint } from '../graph/paint.ts';
import { type RunView, stepHref } from './run-view.ts';
import { lookOfStep } from './step-look.ts';

/** Shows the template's graph, coloured by the status of the run's steps. */
export function RunGraph({ view: { template, shown, selectedStepId, failures } }: { view: RunView }): ReactNode {
  const paint = useMemo((): Paint => {
    const steps = new Map(shown.steps.map((step) => [step.id, step]));
    return {
      step(id) {
        const step = steps.get(id);
        const isSelected = id === selectedStepId;
        return step
          ? { ...lookOfStep({ shown, failures }, step), isSelected, href: stepHref(isSelected ? '' : id) }
          : {};
      },
      arrow: (arrow) => lookOf(arrow, steps.get(arrow.from), steps.get(arrow.to)),
    };
  }, [shown, selectedStepId, failures]);

  const opens = shown.steps.filter(({ status }) => status === 'running' || status === 'suspended');
  const open = opens.find(({ block }) => !block) ?? opens[0];
  const latest = open ?? shown.steps.findLast(({ startedAt }) => startedAt !== null);
  return <LazyGraph template={template} paint={paint} focus={selectedStepId || latest?.id} />;
}

function lookOf({ route }: Arrow, from: PipelineRunStep | undefined, to: PipelineRunStep | undefined): ArrowLook {
  // Handlers only run in order. None depends on how the one before it ended.
  if (from?.handler) return 'open';
  if (from?.status === 'skipped' || to?.status === 'skipped') return 'dropped';
  if (route !== undefined && from?.status === 'completed' && from.route !== route) return 'dropped';
  const hasPassed = from?.status === 'completed' || (from?.status === 'failed' && to?.startedAt);
  return hasPassed ? 'taken' : 'open';
}
