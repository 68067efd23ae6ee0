import type { ReactNode } from 'react';
import { attemptTitle } from '../../../machines/attempt.ts';
import { asText } from '../../../machines/json.ts';
import type { PipelineRunStep, WaitingFor } from '../../../machines/run.ts';
import type { PipelineStep } from '../../../machines/template/model.ts';
import { hrefOf } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { Facts } from '../ui/facts.tsx';
import { costText, counted } from '../ui/figures.ts';
import { Duration, When } from '../ui/time.tsx';
import { progressOf } from './loops.ts';
import type { RunView } from './run-view.ts';
import type { ChosenStep } from './use-step.ts';

interface Props {
  view: RunView;
  step: PipelineRunStep;
  definition: PipelineStep;
  chosen: ChosenStep;
}

export function StepFacts({ view, step, definition: { config }, chosen }: Props): ReactNode {
  const { state = {}, latest, isSingle } = chosen;
  const { startedAt, finishedAt, attempts, pause, waitingFor, remote, costCents = 0, tokens = 0 } = state;
  const attempt = latest && latest.attempt === attempts ? attemptTitle(latest).replace('Attempt ', '') : attempts;
  const facts = {
    Id: config.label && config.label !== step.id && step.id,
    Loop: view.selectedAddress === undefined && progressOf(view, step).text,
    Handler:
      step.handler && (step.handler === 'finally' ? 'runs whatever the outcome' : 'runs after a failure or a cancel'),
    Undoes: config.undoes,
    Started: startedAt && <When at={startedAt} />,
    Duration: startedAt && <Duration from={startedAt} to={finishedAt ?? view.moment?.at ?? null} />,
    Attempt: isSingle && attempt,
    [`Next ${pause?.before}`]: pause && <When at={pause.until} />,
    Queue: remote && <Link href={hrefOf('workers')}>{remote.queue}</Link>,
    Worker: remote?.worker,
    Cost: costText({ costCents, tokens }),
    Route: state.route,
    'Answered by': state.answeredBy,
    'Waits for': waitingFor && waitText(waitingFor),
    Progress: asText(state.progress ?? null).slice(0, 200),
  };
  return <Facts of={facts} />;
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
