// These functions change a step's record when it suspends, and when what it waits for arrives.
import { asText, isObject, type Json } from '../json.ts';
import { matches } from '../lookup.ts';
import type { IndexedStep, StepTable } from './chart-step.ts';
import { type RunContext, recordOf, type StepRecord, updateStep } from './context.ts';
import type { RunEvent } from './events.ts';
import { TaskList, type TrackedTask } from './task-list.ts';
import type { OutsideEvent, TaskOutcome, Wait } from './wait.ts';
import { applyWrites } from './writes.ts';

export function suspend(
  context: RunContext,
  step: IndexedStep,
  { wait, writes, memo, spawns = [] }: Extract<RunEvent, { type: 'step.suspended' }>,
): RunContext {
  const earlier = TaskList.of(recordOf(context, step).tasks).toJSON();
  const own = [...earlier, ...spawns.map((spawn) => ({ id: spawn.id, spawn, started: false }))];
  const known = new Set(own.map(({ id }) => id));
  const names = wait.kind === 'tasks' ? [...new Set(wait.ids)].filter((id) => !known.has(id)) : [];
  const suspended = updateStep(
    { ...applyWrites(context, step, writes, 'draft'), delayMs: delayOf(wait, context) },
    step,
    {
      status: 'suspended',
      wait: { ...wait, since: context.seq },
      memo,
      call: undefined,
      began: undefined,
      outcome: undefined,
    },
  );
  const tracking = trackTasks(suspended, step, TaskList.of([...own, ...names.map((id) => ({ id, started: true }))]));
  const early = context.kept.findIndex((event) => awaits(recordOf(tracking, step), event));
  if (early < 0) return tracking;
  return {
    ...updateStep(tracking, step, { outcome: { event: context.kept[early] } }),
    kept: context.kept.toSpliced(early, 1),
  };
}

function delayOf({ deadline }: Wait, { now }: RunContext): number | null {
  return deadline === undefined ? null : Math.max(0, deadline - now);
}

export function awaits({ wait }: StepRecord, event: OutsideEvent): boolean {
  return wait?.kind === 'event' && wait.eventType === event.type && matches(wait.match, event.data);
}

/**
 * Gives an event to the step that it was published for, or else to the first step that waits for it. If no step does,
 * the event is kept for later.
 */
export function takeEvent(table: StepTable, context: RunContext, event: OutsideEvent, stepId?: string): RunContext {
  const step =
    stepId === undefined ? table.all.find((each) => awaits(recordOf(context, each), event)) : table.get(stepId);
  return step ? updateStep(context, step, { outcome: { event } }) : { ...context, kept: [...context.kept, event] };
}

export function takeVote(context: RunContext, step: IndexedStep, { actor }: { actor: string }): RunContext {
  const { wait } = recordOf(context, step);
  return wait ? updateStep(context, step, { wait: { ...wait, votes: [...(wait.votes ?? []), actor] } }) : context;
}

/** Returns an answer's `decision` as text, if it has one. */
export function decisionIn(output: Json): string | undefined {
  return isObject(output) && output.decision !== undefined ? asText(output.decision) : undefined;
}

export function takeAnswer(
  context: RunContext,
  step: IndexedStep,
  { output, actor, approvers }: Extract<RunEvent, { type: 'step.answered' }>,
): RunContext {
  const record = recordOf(context, step);
  const answered = updateStep(context, step, { answeredBy: actor, decision: decisionIn(output) });
  const answer = { output, actor, ...(approvers && { approvers }) };
  if (record.wait?.kind === 'answer') return updateStep(answered, step, { outcome: { answer } });
  const task = soleTask(record);
  return task ? takeTaskOutcome(answered, step, { id: task.id, output }) : context;
}

/**
 * Returns the task that an answer to the step would complete. There is one only if the step waits for, or works on,
 * exactly one open task, and spawned that task itself.
 */
export function soleTask({ wait, tasks }: StepRecord): TrackedTask | undefined {
  const list = TaskList.of(tasks);
  const counts = ({ id, started }: TrackedTask): boolean =>
    wait ? wait.kind === 'tasks' && list.tally(wait.ids).awaited.has(id) : started;
  const open = list.toJSON().filter((task) => !task.outcome && counts(task));
  return open.length === 1 && open[0]?.spawn?.kind === 'task' ? open[0] : undefined;
}

export function takeTaskOutcome(context: RunContext, step: IndexedStep, outcome: TaskOutcome): RunContext {
  return trackTasks(context, step, TaskList.of(recordOf(context, step).tasks).withOutcome(outcome));
}

export function wake(context: RunContext, step: IndexedStep): RunContext {
  const time = new Date(recordOf(context, step).wait?.deadline ?? context.now).toISOString();
  return updateStep(context, step, { outcome: { time } });
}

/** Records the step's tasks. Ends the wait if they satisfy it, and otherwise starts as many as `concurrency` allows. */
function trackTasks(context: RunContext, step: IndexedStep, tasks: TaskList): RunContext {
  const { wait } = recordOf(context, step);
  if (wait?.kind === 'tasks') {
    const { awaited, ended, failed } = tasks.tally(wait.ids);
    if (ended === awaited.size || (wait.failFast && failed > 0)) {
      // An id that the step did not spawn is forgotten when the wait ends, so that the step can wait for it again.
      const own = tasks.toJSON().filter(({ spawn }) => spawn);
      // A body waits for an empty list to have its tasks stored before it works on them itself, so they count as
      // started.
      const left = wait.ids.length === 0 ? own.map((task) => ({ ...task, started: true })) : own;
      const outcomes = wait.ids.flatMap((id) => tasks.find(id)?.outcome ?? []);
      return updateStep(context, step, { outcome: { tasks: outcomes }, tasks: left });
    }
  }
  if (tasks.length === 0) return context;
  const maxRunning = wait === undefined ? 0 : ((wait.kind === 'tasks' ? wait.concurrency : undefined) ?? tasks.length);
  return updateStep(context, step, { tasks: tasks.launch(maxRunning) });
}

export function suspensionGuardReason(wait: Wait | undefined): string {
  const awaited =
    wait?.kind === 'event' ? `the event "${wait.eventType}"` : wait?.kind === 'answer' ? 'an answer' : 'its tasks';
  const remedy = 'Allow longer with extras.suspendTimeoutMs, or any time with extras.awaitApproval';
  return `It was suspended past its time limit, waiting for ${awaited}. ${remedy}`;
}
