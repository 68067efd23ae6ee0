import { Play } from 'lucide-react';
import { type ReactNode, type SubmitEvent, useState } from 'react';
import { type JsonObject, own } from '../../../machines/json.ts';
import type { PipelineRun } from '../../../machines/run.ts';
import { useLack } from '../client/caller.ts';
import { get, send } from '../client/request.ts';
import { useAction } from '../client/use-action.ts';
import { once, useLiveList, useSource } from '../client/use-live.ts';
import { type Field, fieldOfInput, readFields, readObject } from '../forms/field.ts';
import { Fields } from '../forms/fields.tsx';
import { navigate, path, useParam } from '../navigation/address.ts';
import { runHref } from '../runs/run-link.tsx';
import { Button } from '../ui/button.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { type Template, trailTo, useTemplate } from './template.ts';

/** The initial values of the form. */
type Prefill = Pick<PipelineRun, 'input' | 'dryRun'>;

/** With `?like=<run id>`, the form is filled in with that run's input. */
export function LaunchPage({ id }: { id: string }): ReactNode {
  const like = useParam('like');
  const prefill = useSource<Prefill>(
    like ?? '',
    async (signal, give) => give(like ? await get(path`runs/${like}`, signal) : { input: {}, dryRun: false }),
    once,
  );
  return (
    <Loaded live={useTemplate(id)}>
      {(template) => (
        <div className="page narrow">
          <PageHeader title="Start a run" trail={trailTo(template)}>
            {template.description}
          </PageHeader>
          <Loaded live={prefill}>{(prefill) => <Launcher template={template} prefill={prefill} />}</Loaded>
        </div>
      )}
    </Loaded>
  );
}

/** `crypto.randomUUID` is missing over plain HTTP. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

function Launcher({
  template: { id, inputs, isEnabled },
  prefill,
}: {
  template: Template;
  prefill: Prefill;
}): ReactNode {
  const { isBusy, error, perform } = useAction();
  // If the reply is lost, pressing Start again leads to the same run, until the form is changed.
  const [key, setKey] = useState(newKey);
  const lack = useLack('run');
  const repoIds = useLiveList<{ id: string }>('repos', once).value?.items.map((repo) => repo.id) ?? [];
  const fields = inputs.map((input) =>
    fieldOfInput({ ...input, defaultValue: own(prefill.input, input.key) ?? input.defaultValue }, repoIds),
  );

  const undeclared = Object.entries(prefill.input).filter(([key]) => !inputs.some((input) => input.key === key));
  // The spaces keep these two keys apart from those of inputs.
  const further: Field = {
    key: ' further',
    kind: 'json',
    label: 'Keys that the template does not declare',
    placeholder: '{"key": "value"}',
    initial: undeclared.length > 0 ? Object.fromEntries(undeclared) : undefined,
  };
  const dryRun: Field = {
    key: ' dryRun',
    kind: 'checkbox',
    label: 'Dry run',
    help: 'Walks the steps without their effects: no script runs, and no gate waits.',
    initial: prefill.dryRun,
  };

  const start = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = event.currentTarget;
    void perform(async () => {
      const input: JsonObject = { ...readObject(further, form), ...readFields(fields, form) };
      const body = { templateId: id, input, dryRun: readFields([dryRun], form)[dryRun.key] };
      navigate(runHref((await send<PipelineRun>('POST', 'runs', body, { 'Idempotency-Key': key })).id));
    });
  };

  return (
    <form className="card stack padded" onSubmit={start} onChange={() => setKey(newKey)}>
      {!isEnabled && <Notice tone="wait">This template is off, so it starts no run. Its page has the switch.</Notice>}
      {fields.length > 0 ? <Fields fields={fields} /> : <p className="muted">This template asks for no input.</p>}
      <details open={undeclared.length > 0}>
        <summary>More input</summary>
        <Fields fields={[further]} />
      </details>
      <Fields fields={[dryRun]} />
      {error && <Notice tone="bad">{error}</Notice>}
      <div className="actions">
        <Button type="submit" tone="primary" icon={Play} lack={lack} disabled={isBusy}>
          Start
        </Button>
        {lack && <span className="muted">{lack}</span>}
      </div>
    </form>
  );
}
