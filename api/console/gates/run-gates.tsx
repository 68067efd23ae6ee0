import { type ReactNode, useEffect, useEffectEvent } from 'react';
import { instancesOf, type PipelineRun } from '../../../machines/run.ts';
import { useLive } from '../client/use-live.ts';
import { path } from '../navigation/address.ts';
import { inputText, RunLink } from '../runs/run-link.tsx';
import { Facts } from '../ui/facts.tsx';
import { When } from '../ui/time.tsx';
import { useClosedDrafts, useDrafts } from './drafts.ts';
import { Gate } from './gate.tsx';

export function Gates({ run, about }: { run: PipelineRun; about?: ReactNode }): ReactNode {
  useClosedDrafts(run);
  // Each opening gets a new form, so that nothing typed for one question is sent to the next.
  return run.steps
    .flatMap(instancesOf)
    .map(
      (step) =>
        step.waitingFor?.kind === 'answer' && (
          <Gate key={`${run.id} ${step.address} ${step.waitingFor.opening}`} runId={run.id} step={step} about={about} />
        ),
    );
}

/** Shows a run's gates outside its own page, each with enough detail to identify the run. */
export function GatesOfRun({ id }: { id: string }): ReactNode {
  const { value: run, refusal } = useLive<PipelineRun>(path`runs/${id}`, 5000);
  const drafts = useDrafts();
  const forgetDrafts = useEffectEvent(() => drafts.all.filter(({ runId }) => runId === id).forEach(drafts.forget));
  const isDeleted = refusal?.code === 'not-found';
  useEffect(() => {
    if (isDeleted) forgetDrafts();
  }, [isDeleted]);
  if (!run) return null;
  const facts = {
    Run: <RunLink id={run.id} templateId={run.templateId} />,
    'Called by': run.parentPipelineRunId && <RunLink id={run.parentPipelineRunId} />,
    Started: <When at={run.createdAt} />,
    Input: inputText(run.input),
  };
  return <Gates run={run} about={<Facts of={facts} />} />;
}
