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

interface Props {
  run: PipelineRun;
  step: PipelineRunStep;
  /** This names the item or round that is chosen. */
  address?: string;
}

export function StepActions({ run, step, address }: Props): ReactNode {
  const status = address === undefined ? step.status : step.instances?.find((each) => each.address === address)?.status;
  const lack = useLack('run');
  const { perform } = useAction('The step was not killed');
  const [isForking, setForking] = useState(false);
  const question = {
    title: `Kill ${address ?? step.id}?`,
    text: 'The step is stopped and fails. Unless it has continueOnFail, the run fails with it.',
    action: 'Kill the step',
  };
  const kill = async (): Promise<unknown> =>
    (await confirmed(question)) && send('POST', stepPath(run.id, address ?? step.id, 'kill'));

  return (
    <>
      {(status === 'running' || status === 'suspended') && (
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
