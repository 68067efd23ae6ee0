import { GitFork, OctagonX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { PipelineRun, PipelineRunStep, StepStatus } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { send } from '../client/request.ts';
import { useAction } from '../client/use-action.ts';
import { stepPath } from '../gates/step-path.ts';
import { confirmed } from '../shell/confirmation.tsx';
import { Button } from '../ui/button.tsx';
import { ForkDialog } from './fork-dialog.tsx';
import { isLoop } from './loops.ts';

interface Props {
  run: PipelineRun;
  step: PipelineRunStep;
  /** This names the item or round that is chosen. */
  address?: string;
}

export function StepActions({ run, step, address }: Props): ReactNode {
  const status = address === undefined ? step.status : step.instances?.find((each) => each.address === address)?.status;
  // The kill names the one open item or round, so that it cannot reach a later one while the user confirms.
  const open = isLoop(step) ? [] : (step.instances?.filter((each) => isOpen(each.status)) ?? []);
  const target = address ?? (open.length === 1 ? open[0]?.address : undefined) ?? step.id;
  const lack = useLack('run');
  const { perform } = useAction('The step was not killed');
  const [isForking, setForking] = useState(false);
  const question = {
    title: `Kill ${target}?`,
    text: 'The step is stopped and fails. Unless that is tolerated, as by continueOnFail, the run fails with it.',
    action: 'Kill the step',
  };
  const kill = async (): Promise<unknown> =>
    (await confirmed(question)) && send('POST', stepPath(run.id, target, 'kill'));

  return (
    <>
      {isOpen(status) && (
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

function isOpen(status: StepStatus | undefined): boolean {
  return status === 'running' || status === 'suspended';
}
