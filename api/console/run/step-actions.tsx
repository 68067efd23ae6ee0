import { GitFork, OctagonX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PipelineRun, PipelineRunStep } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { send } from '../client/request.ts';
import { useAction } from '../client/use-action.ts';
import { stepPath } from '../gates/gate.tsx';
import { confirmed } from '../shell/confirmation.tsx';
import { Button } from '../ui/button.tsx';
import { ForkDialog } from './fork-dialog.tsx';

export function StepActions({ run, step }: { run: PipelineRun; step: PipelineRunStep }): ReactNode {
  const lack = useLack('run');
  const { perform } = useAction('The step was not killed');
  const [isForking, setForking] = useState(false);
  const question = {
    title: `Kill ${step.id}?`,
    text: 'The step is stopped and fails. Unless it has continueOnFail, the run fails with it.',
    action: 'Kill the step',
  };
  const kill = async (): Promise<unknown> =>
    (await confirmed(question)) && send('POST', stepPath(run.id, step.id, 'kill'));

  return (
    <>
      {(step.status === 'running' || step.status === 'suspended') && (
        <Button icon={OctagonX} lack={lack} onClick={() => perform(kill)}>
          Kill
        </Button>
      )}
      <Button icon={GitFork} lack={lack} onClick={() => setForking(true)}>
        Fork from here
      </Button>
      {isForking && <ForkDialog runId={run.id} fromStep={step.id} onClose={() => setForking(false)} />}
    </>
  );
}
