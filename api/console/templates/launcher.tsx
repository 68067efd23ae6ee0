import { Play } from 'lucide-react';
import { type ReactNode, type SubmitEvent, useEffect, useEffectEvent, useState } from 'react';
import { type Json, own } from '../../../machines/json.ts';
import type { PipelineRun } from '../../../machines/run.ts';
import type { PipelineInput } from '../../../machines/template/model.ts';
import { splitTrigger } from '../../../machines/trigger.ts';
import { useLack } from '../client/caller.ts';
import { sendOnce } from '../client/send-once.ts';
import { useAction } from '../client/use-action.ts';
import { once, useLiveList } from '../client/use-live.ts';
import { useTabState } from '../client/use-tab-state.ts';
import { fieldOfInput } from '../forms/field-of-input.ts';
import { type Entries, type Field, faultyFields } from '../forms/form-field.ts';
import { FormFields, type FormState } from '../forms/form-fields.tsx';
import { focusFirstProblem, Problems } from '../forms/problems.tsx';
import { currentWorkspace, navigate } from '../navigation/address.ts';
import { runHref } from '../runs/run-link.tsx';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { SteadyButtons } from '../ui/steady-buttons.tsx';
import { fetchTriggers, type Template, useTriggers, whyNoManualRun } from './template.ts';

/** The run that is being repeated gives the form its initial values. */
export type Earlier = Pick<PipelineRun, 'id' | 'input' | 'dryRun'>;

// The spaces keep these two keys apart from those of inputs.
const furtherInput: PipelineInput = {
  key: ' further',
  type: 'json',
  schema: { type: 'object' },
  label: 'Keys that the template does not declare',
  helpText: 'This is a JSON object.',
  placeholder: '{"key": "value"}',
};
const dryRunInput: PipelineInput = {
  key: ' dryRun',
  type: 'boolean',
  label: 'Dry run',
  helpText: 'Walks the steps without their effects: no script runs, and no gate waits.',
};

export function Launcher({ template, earlier }: { template: Template; earlier: Earlier }): ReactNode {
  const { id, inputs } = template;
  const { isBusy, error, isUncertain, clearError, perform } = useAction();
  const lack = useLack('run');
  const obstacle = whyNoManualRun(template, useTriggers(id).value?.items);
  const repoIds = useLiveList<{ id: string }>('repos', once).value?.items.map((repo) => repo.id);
  const [entries = {}, setEntries] = useTabState<Entries>(`launch ${JSON.stringify([id, earlier.id])}`);
  const [isTried, setTried] = useState(false);

  // A switch that is off has its own notice. An error about it would stay after it had been turned on again.
  const isErrorRedundant = obstacle !== undefined && error !== undefined && !isUncertain;
  const dropError = useEffectEvent(clearError);
  useEffect(() => {
    if (isErrorRedundant) dropError();
  }, [isErrorRedundant]);

  const manualInput = template.on.map(splitTrigger).find(({ type }) => type === 'manual')?.config.input ?? {};
  // The server's message about one input begins with that input's key.
  const refused = inputs.find(({ key }) => error?.startsWith(`The input ${JSON.stringify(key)} `));
  const fields = inputs.map((input): Field => {
    const fallback = own(manualInput, input.key) ?? input.defaultValue;
    const field = fieldOfInput(input, { entries, earlier: own(earlier.input, input.key), fallback, repoIds });
    return input === refused ? { ...field, problem: error } : field;
  });
  const undeclared = Object.entries(earlier.input).filter(([key]) => !inputs.some((input) => input.key === key));
  const further = fieldOfInput(furtherInput, {
    entries,
    earlier: undeclared.length > 0 ? Object.fromEntries(undeclared) : undefined,
  });
  const dryRun = fieldOfInput(dryRunInput, { entries, earlier: earlier.dryRun });

  const form: FormState = {
    showsProblems: isTried,
    enter(entryId, entry) {
      clearError();
      setEntries((before) => ({ ...before, [entryId]: entry }));
    },
  };
  const start = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    setTried(true);
    if (!refused && faultyFields([...fields, further]).length > 0) {
      focusFirstProblem(event.currentTarget);
      return;
    }
    const given = inputs.flatMap(({ key }, index): [string, Json][] => {
      const value = fields[index]?.value;
      return value === undefined ? [] : [[key, value]];
    });
    const input = { ...(further.value as object | undefined), ...Object.fromEntries(given) };
    const page = location.href;
    const workspace = currentWorkspace() ?? '';
    void perform(async () => {
      // The API starts any enabled template, so the Manual switch is read again here.
      const obstacleNow = whyNoManualRun(template, await fetchTriggers(id));
      if (obstacleNow) throw new Error(obstacleNow);
      const body = { templateId: id, input, dryRun: dryRun.value };
      // Running a run again is never a repeat of the request that started it, though the two have the same body.
      const run = await sendOnce<PipelineRun>('runs', body, { workspace, occasion: earlier.id });
      setEntries(() => undefined);
      if (location.href === page) navigate(runHref(run.id));
    });
  };

  return (
    <form className="card stack padded" onSubmit={start}>
      {obstacle && <Notice tone="wait">{obstacle} The template's page has the switch.</Notice>}
      {fields.length > 0 ? (
        <FormFields fields={fields} form={form} />
      ) : (
        <p className="muted">This template asks for no input.</p>
      )}
      <details open={undeclared.length > 0 || further.id in entries}>
        <summary>More input</summary>
        <FormFields fields={[further]} form={form} />
      </details>
      <FormFields fields={[dryRun]} form={form} />
      <SteadyButtons className="actions">
        <Button type="submit" tone="primary" icon={Play} lack={lack ?? obstacle} disabled={isBusy}>
          Start
        </Button>
        {Object.keys(entries).length > 0 && <Button onClick={() => setEntries(() => undefined)}>Reset the form</Button>}
        {lack && <span className="muted">{lack}</span>}
      </SteadyButtons>
      {isTried && !refused && <Problems fields={[...fields, further]} />}
      {error && (
        <Notice tone="bad">{refused ? `No run was started. Check ${refused.label || refused.key}.` : error}</Notice>
      )}
    </form>
  );
}
