import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { asText } from '../../../machines/json.ts';
import { blocksAround, loopProgressText, type WaitingFor } from '../../../machines/run.ts';
import { allStepsOf } from '../../../machines/template/model.ts';
import { RunLog } from '../logs/run-log.tsx';
import { setParams, useParam } from '../navigation/address.ts';
import { IconButton } from '../ui/button.tsx';
import { Facts } from '../ui/facts.tsx';
import { costText, counted } from '../ui/figures.ts';
import { StatusBadge, statusOfStep } from '../ui/status.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { Duration, When } from '../ui/time.tsx';
import { Values } from '../ui/values.tsx';
import { Attempts } from './attempts.tsx';
import { childIdsOf, outputOf } from './history.ts';
import { InstancePicker } from './instance-picker.tsx';
import type { RunView } from './run-view.ts';
import { StepActions } from './step-actions.tsx';
import { StepChildren } from './step-children.tsx';
import { summarizeError } from './summarize-error.ts';

/** Shows the step at this place in the run's list, or with `?address=` one of its items or rounds. */
export function StepInspector({ view, index }: { view: RunView; index: number }): ReactNode {
  const { template, live, shown, moment } = view;
  const address = useParam('address');
  const [whole, liveStep] = [shown.steps[index], live.steps[index]];
  const definition = allStepsOf(template).find(({ id }) => id === whole?.id);
  if (!definition || !whole || !liveStep) return null;
  const instance = whole.instances?.find((each) => each.address === address);
  const step = { ...whole, ...instance };
  const indices = instance?.address.slice(step.id.length) ?? '';
  // The attempts and outputs of different items and rounds must not be mixed.
  const isSummary = !instance && blocksAround(shown.steps, whole).some(({ block }) => block?.type !== 'steps');
  const history = (moment ? view.history.slice(0, moment.seq) : view.history).filter(
    (entry) => (entry.indices ?? '') === indices || entry.type === 'run.retried',
  );
  const childIds = childIdsOf(history, step.id);
  const { kind, bodyKey, config, each, as, repeat } = definition;
  const facts = {
    Id: config.label && config.label !== step.id && step.id,
    Loop: !instance && loopProgressText(whole),
    Handler: step.handler,
    Started: step.startedAt && <When at={step.startedAt} />,
    Duration: step.startedAt && <Duration from={step.startedAt} to={step.finishedAt ?? moment?.at ?? null} />,
    Attempts: step.attempts,
    Cost: costText(step),
    Route: step.route,
    'Answered by': step.answeredBy,
    'Waits for': step.waitingFor && waitText(step.waitingFor),
    Progress: asText(step.progress).slice(0, 200),
  };
  const output = outputOf(history, step.id);

  return (
    <>
      <div className="step-head">
        <h2>{config.label || step.id}</h2>
        <StatusBadge status={statusOfStep(step)} />
        <div className="actions">
          <StepActions run={live} step={liveStep} address={instance?.address} />
          <IconButton icon={X} label="Show the whole run" onClick={() => setParams({ step: '', address: undefined })} />
        </div>
        {whole.instances && <InstancePicker instances={whole.instances} chosen={instance} />}
        <Facts of={facts} />
        {step.error && <p className="error">{summarizeError(step.error)}</p>}
      </div>
      <Tabs
        label="Details of the step"
        tabs={[
          childIds.size > 0 && {
            label: 'Children',
            count: childIds.size,
            content: <StepChildren runId={live.id} ids={childIds} />,
          },
          {
            label: 'Log',
            content: (
              <RunLog
                key={step.id + indices}
                run={live}
                stepId={step.id}
                address={definition.steps ? undefined : instance?.address}
              />
            ),
          },
          !isSummary &&
            (!definition.steps || each !== undefined) && {
              label: 'Output',
              content: <Values of={output} none="This step has written nothing." />,
            },
          !isSummary &&
            !definition.steps &&
            (!whole.block || !!instance) && { label: 'Attempts', content: <Attempts history={history} step={step} /> },
          {
            label: 'Definition',
            content: (
              <Values
                of={{
                  kind,
                  ...(bodyKey && { bodyKey }),
                  ...(each && { each }),
                  ...(as && { as }),
                  ...(repeat && { repeat }),
                  ...config,
                }}
                none=""
              />
            ),
          },
        ]}
      />
    </>
  );
}

function waitText(wait: WaitingFor): ReactNode {
  switch (wait.kind) {
    case 'answer':
      return 'an answer';
    case 'event':
      return `the event ${wait.event}`;
    case 'tasks':
      return counted(wait.ids.length, wait.childRunIds.length > 0 ? 'child run' : 'task');
    case 'time':
      return (
        <span>
          a timer, due <When at={wait.time} />
        </span>
      );
  }
}
