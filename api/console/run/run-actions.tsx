import { Ban, Play, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasEnded, type PipelineRun } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { send } from '../client/request.ts';
import { sendOnce } from '../client/send-once.ts';
import { useAction } from '../client/use-action.ts';
import { hrefOf, path } from '../navigation/address.ts';
import { confirmed } from '../shell/confirmation.tsx';
import { Button, LinkButton } from '../ui/button.tsx';

const cancelQuestion = {
  title: 'Cancel this run?',
  text: 'Its open steps and its children are stopped, and its handlers run. A second cancel stops those too. A retry can run the rest later.',
  action: 'Cancel the run',
};

export function RunActions({ run: { id, templateId, status } }: { run: PipelineRun }): ReactNode {
  const lack = useLack('run');
  const cancelling = useAction('The run was not cancelled');
  const retrying = useAction('The run was not retried');
  const cancel = async (): Promise<unknown> =>
    (await confirmed(cancelQuestion)) && send('POST', path`runs/${id}/cancel`);

  if (!hasEnded(status)) {
    return (
      <Button icon={Ban} lack={lack} onClick={() => cancelling.perform(cancel)}>
        Cancel
      </Button>
    );
  }
  return (
    <>
      <LinkButton icon={Play} href={hrefOf(path`templates/${templateId}/run`, { like: id })}>
        Run again
      </LinkButton>
      {status !== 'completed' && (
        <Button
          tone="primary"
          icon={RotateCcw}
          lack={lack}
          onClick={() => retrying.perform(() => sendOnce(path`runs/${id}/retry`))}
        >
          Retry
        </Button>
      )}
    </>
  );
}
