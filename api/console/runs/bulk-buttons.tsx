import { Ban, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasEnded, type PipelineRunSummary } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { hasCode } from '../client/refusal.ts';
import { send } from '../client/request.ts';
import { useAction } from '../client/use-action.ts';
import { path } from '../navigation/address.ts';
import { retryRun } from '../run/retry-run.ts';
import { confirmed } from '../shell/confirmation.tsx';
import { toasts } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { counted } from '../ui/figures.ts';

export interface Refused {
  id: string;
  message: string;
}

interface Props {
  runs: readonly PipelineRunSummary[];
  /** The server has answered for these runs, so they must not be sent again. */
  onHandled(ids: readonly string[]): void;
  onRefused(refused: Refused[]): void;
}

const actions = [
  {
    request: retryRun,
    verb: 'Retry',
    done: 'Retried',
    icon: RotateCcw,
    text: 'Each keeps the steps that settled, and runs the rest.',
    appliesTo: ({ status }: PipelineRunSummary) => status === 'failed' || status === 'cancelled',
  },
  {
    request: ({ id }: PipelineRunSummary) => send('POST', path`runs/${id}/cancel`, { keepHandlers: true }),
    verb: 'Cancel',
    done: 'Cancelled',
    icon: Ban,
    text: 'Their open steps and their children are stopped, and their handlers run.',
    appliesTo: ({ status }: PipelineRunSummary) => !hasEnded(status),
  },
];

/**
 * Each button acts on the selected runs that it applies to, so a run that arrives later is never included. Each run gets a
 * request of its own, which is safe to repeat if its reply is lost.
 */
export function BulkButtons({ runs, onHandled, onRefused }: Props): ReactNode {
  const lack = useLack('run');
  const { isBusy, perform } = useAction('Not all the runs were changed');

  return (
    <div className="actions">
      {actions.map(({ request, verb, done, icon, text, appliesTo }) => {
        const eligible = runs.filter(appliesTo);
        const all = new Set(eligible.map(({ id }) => id));
        // A child is left to its parent, and the oldest run goes first.
        const targets = eligible
          .filter((run) => !all.has(run.parentPipelineRunId ?? ''))
          .sort((a, b) => (a.id < b.id ? -1 : 1));
        const label = `${verb} ${counted(targets.length, 'run')}`;
        const change = async (): Promise<void> => {
          if (!(await confirmed({ title: `${label}?`, text, action: `${verb} ${targets.length > 1 ? 'them' : 'it'}` })))
            return;
          const refused: Refused[] = [];
          for (const run of targets) {
            const { id } = run;
            await request(run).catch((error) => {
              if (!hasCode(error, 'conflict', 'not-found')) throw error;
              refused.push({ id, message: error.message });
            });
            onRefused([...refused]);
            onHandled([id]);
          }
          onHandled([...all]);
          const changed = targets.length - refused.length;
          if (changed > 0) toasts.trigger.shown({ tone: 'good', text: `${done} ${counted(changed, 'run')}` });
        };
        return (
          <Button
            key={verb}
            icon={icon}
            lack={lack}
            disabled={isBusy || targets.length === 0}
            onClick={() => perform(change)}
          >
            {targets.length > 0 ? label : verb}
          </Button>
        );
      })}
    </div>
  );
}
