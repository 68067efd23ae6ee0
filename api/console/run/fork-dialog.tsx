import type { ReactNode, SubmitEvent } from 'react';
import { isObject, type JsonObject } from '../../../machines/json.ts';
import { parseJson } from '../../../machines/parse-json.ts';
import type { ForkPreview, PipelineRun } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { sendOnce } from '../client/send-once.ts';
import { useAction } from '../client/use-action.ts';
import { useLive } from '../client/use-live.ts';
import { useTabState } from '../client/use-tab-state.ts';
import { navigate, path, withQuery } from '../navigation/address.ts';
import { runHref } from '../runs/run-link.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Notice } from '../ui/notice.tsx';

const planTitles = {
  kept: 'Kept, with their results',
  resumed: 'Kept in part, and continued',
  skipped: 'Still skipped',
  run: 'To be run',
};

/** This is what the user has entered. The tab keeps it until the fork has started. */
interface Draft {
  latest?: boolean;
  stateText?: string;
}

interface Props {
  runId: string;
  fromStep: string;
  onClose(): void;
}

export function ForkDialog({ runId, fromStep, onClose }: Props): ReactNode {
  const { isBusy, error, perform } = useAction();
  const [draft = {}, setDraft] = useTabState<Draft>(`fork ${JSON.stringify([runId, fromStep])}`);
  const { latest = false, stateText = '' } = draft;
  const enter = (change: Draft): void => setDraft((before) => ({ ...before, ...change }));
  const maySetState = !useLack('admin');
  const preview = useLive<ForkPreview>(withQuery(path`runs/${runId}/fork`, { fromStep, latest }), 5000);
  const fork = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    void perform(async () => {
      const state = maySetState ? parseState(stateText) : {};
      const run = await sendOnce<PipelineRun>(path`runs/${runId}/fork`, { fromStep, latest, state });
      setDraft(() => undefined);
      navigate(runHref(run.id));
    });
  };
  return (
    <Dialog title={`Fork from ${fromStep}`} onClose={onClose}>
      <form className="stack" onSubmit={fork}>
        <p className="muted">A fork is a new run. This run stays as it is.</p>
        <label className="field check">
          <span>Use the template's latest version</span>
          <input type="checkbox" checked={latest} onChange={({ target }) => enter({ latest: target.checked })} />
          <small>Steps that have changed run again too.</small>
        </label>
        {preview.value && <Plan {...preview.value} />}
        {preview.refusal && <Notice tone="wait">{preview.refusal.message}</Notice>}
        {!preview.value && !preview.refusal && <p className="muted">Finding out what it would keep…</p>}
        {maySetState && (
          <label className="field">
            <span>Keys to set in the state</span>
            <textarea
              className="mono"
              placeholder='{"key": "value"}'
              value={stateText}
              onChange={({ target }) => enter({ stateText: target.value })}
            />
          </label>
        )}
        {error && <Notice tone="bad">{error}</Notice>}
        <div className="actions end">
          <Button onClick={onClose}>Go back</Button>
          <Button type="submit" tone="primary" disabled={isBusy || (!preview.value && !error)}>
            Start the fork
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function parseState(text: string): JsonObject {
  try {
    const state = parseJson(text.trim() || '{}');
    if (isObject(state)) return state;
  } catch (error) {
    throw new Error(`The state is not valid JSON. ${(error as Error).message}`);
  }
  throw new Error('The state must be a JSON object, such as {"key": "value"}');
}

function Plan({ templateVersion, steps, copiesFolder, copiedCheckouts }: ForkPreview): ReactNode {
  const copies = [...(copiesFolder ? ["the run's folder"] : []), ...copiedCheckouts.map((id) => `the checkout ${id}`)];
  return (
    <dl className="fork-plan">
      {Object.entries(planTitles).map(([plan, title]) => {
        const ids = steps.flatMap((step) => (step.plan === plan ? step.id : []));
        return (
          (ids.length > 0 || plan === 'kept') && (
            <div key={plan}>
              <dt>{title}</dt>
              <dd>{ids.join(', ') || 'No step'}</dd>
            </div>
          )
        );
      })}
      <div>
        <dt>Files</dt>
        <dd>
          {copies.length === 0
            ? 'No folder is copied.'
            : `It gets a copy of ${new Intl.ListFormat('en').format(copies)}. The files are as they are now, so they hold what the steps to be run have already changed.`}
        </dd>
      </div>
      <div>
        <dt>Template</dt>
        <dd>Version {templateVersion}</dd>
      </div>
    </dl>
  );
}
