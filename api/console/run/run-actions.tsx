import { Ban, Play, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasEnded, type PipelineRun } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { send } from '../client/request.ts';
import { useAction } from '../client/use-action.ts';
import { hrefOf, path } from '../navigation/address.ts';
import { confirmed } from '../shell/confirmation.tsx';
import { Button, LinkButton } from '../ui/button.tsx';
import { SteadyButtons } from '../ui/steady-buttons.tsx';
import type { HistoryEntry } from './history.ts';
import { retryRun } from './retry-run.ts';

const cancelQuestion = {
  title: 'Cancel this run?',
  text: 'Its open steps and its children are stopped, and its handlers run. A retry can run the rest later.',
  action: 'Cancel the run',
};
const abortQuestion = {
  title: "Stop this run's handlers?",
  text: 'The run has been cancelled. It ends at once, and whatever its handlers have not cleaned up or undone stays so.',
  action: 'Stop them',
};

export function RunActions({ run, history }: { run: PipelineRun; history: readonly HistoryEntry[] }): ReactNode {
  const { id, templateId, status } = run;
  const lack = useLack('run');
  const cancelling = useAction('The run was not cancelled');
  const retrying = useAction('The run was not retried');
  const last = history.findLast(
    (entry) => entry.type === 'run.retried' || (entry.type === 'run.cancelled' && !entry.by),
  );
  const isCancelled = last?.type === 'run.cancelled';
  // A repeated cancel, or one that crosses someone else's, must not stop the handlers by accident.
  const cancel = async (): Promise<unknown> =>
    (await confirmed(isCancelled ? abortQuestion : cancelQuestion)) &&
    send('POST', path`runs/${id}/cancel`, { keepHandlers: !isCancelled });

  if (!hasEnded(status)) {
    return (
      <Button icon={Ban} lack={lack} onClick={() => cancelling.perform(cancel)}>
        {isCancelled ? 'Stop the handlers' : 'Cancel'}
      </Button>
    );
  }
  // When the run ends, Retry takes the place of Cancel, and it does not ask first.
  return (
    <SteadyButtons className="actions">
      <LinkButton icon={Play} href={hrefOf(path`templates/${templateId}/run`, { like: id })}>
        Run again
      </LinkButton>
      {status !== 'completed' && (
        <Button tone="primary" icon={RotateCcw} lack={lack} onClick={() => retrying.perform(() => retryRun(run))}>
          Retry
        </Button>
      )}
    </SteadyButtons>
  );
}
