import type { StepAttempt } from '../../../machines/attempt.ts';
import type { PipelineRunStep, StepState } from '../../../machines/run.ts';
import type { Page } from '../client/request.ts';
import type { Live } from '../client/use-live.ts';
import { type ItemList, nearestLoop } from './loops.ts';
import type { RunView } from './run-view.ts';
import { useRunList } from './use-run-list.ts';

export interface ChosenStep {
  /** This is undefined for an item or round in which the step has not run, and while that is being found out. */
  state: Partial<StepState> | undefined;
  label: string | undefined;
  /** A block has the attempts of the steps inside it. */
  attempts: Live<StepAttempt[]> & { showMore?: () => void };
  /** This is the latest attempt, if one execution of a step is chosen and all its attempts are known. */
  latest: StepAttempt | undefined;
  /** The choice is one execution of the step, and not its several items or rounds together. */
  isSingle: boolean;
}

/**
 * Gives the chosen step, or that step in the chosen item or round, at the slider's position. The run holds only the items
 * that are open and a few that have ended, so the others are read from the server's lists.
 */
export function useStep(view: RunView, step: PipelineRunStep, isBlock: boolean): ChosenStep {
  const { shown, moment, selectedAddress: address } = view;
  const loop = nearestLoop(shown.steps, step);
  const list = useRunList<Page<StepAttempt>>(view, 'attempts', { stepId: step.id, address });
  const itemAddress = loop && address && loop.id + address.slice(step.id.length);
  const items = useRunList<ItemList>(
    view,
    'items',
    itemAddress ? { stepId: loop?.id, address: itemAddress, limit: 1 } : undefined,
  );
  const item = items.value?.items.find((each) => each.address === itemAddress);
  const instance = step.instances?.find((each) => each.address === address);

  const attempts = list.value?.items.flatMap((attempt): StepAttempt[] => {
    if (moment && attempt.since > moment.seq) return [];
    const endsLater = moment && (attempt.finishedAt === null || attempt.finishedAt > moment.at);
    return [endsLater ? { ...attempt, status: 'running', error: null, finishedAt: moment.at } : attempt];
  });
  const own = attempts?.filter((each) => each.address === (address ?? step.id)) ?? [];
  const latest = isBlock || list.value?.nextCursor ? undefined : own.at(-1);
  const ended = latest ? stateAfter(latest, own) : loop === step ? item : undefined;
  return {
    state: address === undefined ? step : (instance ?? ended),
    label: instance?.label ?? item?.label,
    attempts: { ...list, value: attempts },
    latest,
    isSingle: !loop || item !== undefined || (!isBlock && instance !== undefined),
  };
}

function stateAfter(latest: StepAttempt, all: readonly StepAttempt[]): Partial<StepState> {
  const { status, error, attempt, finishedAt } = latest;
  const { startedAt } = all.findLast((each) => each.attempt === 1 && each.restarts === 0) ?? latest;
  return { status: status === 'interrupted' ? 'running' : status, error, attempts: attempt, startedAt, finishedAt };
}
