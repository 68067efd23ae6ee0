import type { ReactNode, SubmitEvent } from 'react';
import type { PipelineRun } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { sendOnce } from '../client/send-once.ts';
import { useAction } from '../client/use-action.ts';
import { type Field, readFields, readObject } from '../forms/field.ts';
import { Fields } from '../forms/fields.tsx';
import { navigate, path } from '../navigation/address.ts';
import { runHref } from '../runs/run-link.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/notice.tsx';

const latest: Field = {
  key: 'latest',
  kind: 'checkbox',
  label: "Use the template's latest version",
  help: 'Steps that have changed run again too.',
};
const state: Field = { key: 'state', kind: 'json', label: 'Keys to set in the state', placeholder: '{"key": "value"}' };

export function ForkDialog({
  runId,
  fromStep,
  onClose,
}: {
  runId: string;
  fromStep: string;
  onClose(): void;
}): ReactNode {
  const { isBusy, error, perform } = useAction();
  const fields = useLack('admin') ? [latest] : [latest, state];
  const fork = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = event.currentTarget;
    void perform(async () => {
      const options = { fromStep, ...readFields([latest], form), state: readObject(state, form) };
      navigate(runHref((await sendOnce<PipelineRun>(path`runs/${runId}/fork`, options)).id));
    });
  };
  return (
    <Dialog title={`Fork from ${fromStep}`} onClose={onClose}>
      <form className="stack" onSubmit={fork}>
        <p className="muted">
          A new run keeps the work before this step, and runs the step and all that follows it. This run stays as it is.
        </p>
        <Fields fields={fields} />
        {error && <Notice tone="bad">{error}</Notice>}
        <div className="actions end">
          <Button onClick={onClose}>Go back</Button>
          <Button type="submit" tone="primary" disabled={isBusy}>
            Start the fork
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
