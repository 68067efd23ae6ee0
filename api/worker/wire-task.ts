import type { StepTask } from '../../bodies/agents/store/task-store.ts';
import type { TaskRow } from '../../db/task-work.ts';

/** A task as it travels to a worker: as JSON, and without the hash of its token. */
export type WireTask = Omit<StepTask, 'createdAt' | 'finishedAt'> & { createdAt: number; finishedAt: number | null };

export function toWire(task: TaskRow): WireTask {
  const { createdAt, finishedAt } = task;
  const times = { createdAt: createdAt.getTime(), finishedAt: finishedAt?.getTime() ?? null };
  return { ...(task as StepTask), ...times, tokenHash: null };
}

export function fromWire(task: WireTask): StepTask {
  const { createdAt, finishedAt } = task;
  return { ...task, createdAt: new Date(createdAt), finishedAt: finishedAt === null ? null : new Date(finishedAt) };
}
