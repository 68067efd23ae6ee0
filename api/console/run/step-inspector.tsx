import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { blocksAround, type PipelineRunStep } from '../../../machines/run.ts';
import type { PipelineStep } from '../../../machines/template/model.ts';
import { RunLog } from '../logs/run-log.tsx';
import { setParams } from '../navigation/address.ts';
import { IconButton } from '../ui/button.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { StatusBadge, statusOfStep } from '../ui/status.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { Values } from '../ui/values.tsx';
import { Artifacts, storesArtifacts } from './artifacts.tsx';
import { Attempts } from './attempts.tsx';
import { childIdsOf, outputOf } from './history.ts';
import { InstancePicker } from './instance-picker.tsx';
import { Items } from './item-list.tsx';
import { isLoop, nearestLoop, nounOf } from './loops.ts';
import type { RunView } from './run-view.ts';
import { StepActions } from './step-actions.tsx';
import { StepChildren } from './step-children.tsx';
import { StepFacts } from './step-facts.tsx';
import { summarizeError } from './summarize-error.ts';
import { useStep } from './use-step.ts';

interface Props {
  view: RunView;
  /** This is the step at the slider's position. */
  step: PipelineRunStep;
  definition: PipelineStep;
}

/** Shows the selected step, or one of its items or rounds. */
export function StepInspector({ view, step, definition }: Props): ReactNode {
  const { live, shown, moment, selectedAddress: address } = view;
  const { kind, bodyKey, config, each, as, repeat, steps } = definition;
  const isBlock = steps !== undefined;
  const chosen = useStep(view, step, isBlock);
  const { state, attempts, isSingle } = chosen;
  const loop = nearestLoop(shown.steps, step);
  const indices = address?.slice(step.id.length) ?? '';
  // The outputs of different items and rounds must not be mixed.
  const history = (moment ? view.history.slice(0, moment.seq) : view.history).filter(
    (entry) => (entry.indices ?? '') === indices,
  );
  const childIds = childIdsOf(history, step.id);
  const gathersItems = each !== undefined && address === undefined && !blocksAround(shown.steps, step).some(isLoop);
  const fields = Object.entries({ kind, bodyKey, each, as, repeat, ...config });
  const listsItems = isLoop(step) && !isSingle;
  const isKept = state?.status === 'completed' && !!state.startedAt && state.startedAt < live.createdAt;
  const name = address ?? step.id;

  return (
    <>
      <div className="step-head">
        <h2>{config.label || step.id}</h2>
        {state?.status && <StatusBadge status={statusOfStep({ ...state, status: state.status })} />}
        <div className="actions">
          <StepActions run={live} step={live.steps.find(({ id }) => id === step.id) ?? step} address={address} />
          <IconButton icon={X} label="Show the whole run" onClick={() => setParams({ step: '', address: undefined })} />
        </div>
        {loop && <InstancePicker view={view} step={step} loop={loop} label={chosen.label} />}
        <StepFacts view={view} step={step} definition={definition} chosen={chosen} />
        {!state && !isBlock && attempts.value?.length === 0 && <p className="muted">The step has not run there.</p>}
        {state?.error && <p className="error">{summarizeError(state.error)}</p>}
      </div>
      <Tabs
        label={listsItems ? 'Details of the loop' : 'Details of the step'}
        tabs={[
          listsItems && {
            label: nounOf(step) === 'round' ? 'Rounds' : 'Items',
            content: <Items key={name} view={view} loop={step} address={address} />,
          },
          childIds.size > 0 && {
            label: 'Children',
            count: childIds.size,
            content: <StepChildren runId={live.id} ids={childIds} />,
          },
          {
            label: 'Log',
            content: <RunLog key={name} run={live} version={view.history.length} stepId={step.id} address={address} />,
          },
          (gathersItems || (isSingle && !isBlock)) && {
            label: 'Output',
            content: <Values of={outputOf(history, step.id)} none="This step has written nothing." />,
          },
          storesArtifacts({ steps: [definition] }) && {
            label: 'Artifacts',
            content: <Artifacts key={name} view={view} stepId={step.id} address={address} />,
          },
          {
            label: 'Attempts',
            content: (
              <Loaded live={attempts}>
                {(all) => (
                  <Attempts
                    attempts={all}
                    address={name}
                    showMore={attempts.showMore}
                    none={
                      isKept
                        ? 'A fork has kept this step. Its attempts are in the original run.'
                        : 'No attempt has been made.'
                    }
                  />
                )}
              </Loaded>
            ),
          },
          {
            label: 'Definition',
            content: <Values of={Object.fromEntries(fields.filter(([, value]) => value !== undefined))} none="" />,
          },
        ]}
      />
    </>
  );
}
