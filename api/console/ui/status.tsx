import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  Clock,
  Hand,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  TimerReset,
  Unplug,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { PipelineRunStep, RunStatus, StepState, StepStatus } from '../../../machines/run.ts';
import type { DeliveryStatus } from '../../../machines/trigger.ts';

/**
 * The status `asking` stands for a suspended run or step that a person can answer. A running step is `retrying` while it
 * only waits for its next attempt, and `unclaimed` while no worker has taken it.
 */
export type Status = RunStatus | StepStatus | DeliveryStatus | 'asking' | 'retrying' | 'unclaimed' | 'interrupted';

type Tone = 'good' | 'bad' | 'busy' | 'wait' | 'idle';

/** Each status has its own icon and label, so that none is recognised by its colour alone. */
export const looks: Record<Status, { label: string; tone: Tone; Icon: LucideIcon }> = {
  queued: { label: 'Queued', tone: 'idle', Icon: Clock },
  pending: { label: 'Pending', tone: 'idle', Icon: CircleDashed },
  running: { label: 'Running', tone: 'busy', Icon: LoaderCircle },
  suspended: { label: 'Suspended', tone: 'wait', Icon: CirclePause },
  asking: { label: 'Needs an answer', tone: 'wait', Icon: Hand },
  retrying: { label: 'Waiting to retry', tone: 'wait', Icon: TimerReset },
  unclaimed: { label: 'Waiting for a worker', tone: 'wait', Icon: Hourglass },
  interrupted: { label: 'Interrupted', tone: 'idle', Icon: Unplug },
  completed: { label: 'Completed', tone: 'good', Icon: CircleCheck },
  failed: { label: 'Failed', tone: 'bad', Icon: CircleX },
  skipped: { label: 'Skipped', tone: 'idle', Icon: CircleMinus },
  cancelled: { label: 'Cancelled', tone: 'idle', Icon: Ban },
  dispatched: { label: 'Dispatched', tone: 'good', Icon: CircleCheck },
  ignored: { label: 'Ignored', tone: 'idle', Icon: CircleMinus },
  rejected: { label: 'Rejected', tone: 'bad', Icon: Ban },
};

/** A step in a loop counts as running while any of its items executes, even if others wait for a retry or a worker. */
export function statusOfStep(step: Pick<StepState, 'status'> & Partial<PipelineRunStep>): Status {
  if (step.waitingFor?.kind === 'answer') return 'asking';
  if (step.instances?.some((each) => statusOfStep(each) === 'running')) return step.status;
  if (step.pause?.before === 'attempt') return 'retrying';
  return step.remote?.waitingFor ? 'unclaimed' : step.status;
}

export function StatusIcon({ status }: { status: Status }): ReactNode {
  const { Icon, tone } = looks[status];
  return <Icon className={status === 'running' ? 'status-icon spin' : 'status-icon'} data-tone={tone} />;
}

export function StatusBadge({ status }: { status: Status }): ReactNode {
  return (
    <span className="badge" data-tone={looks[status].tone}>
      <StatusIcon status={status} />
      {looks[status].label}
    </span>
  );
}
