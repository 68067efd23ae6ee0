import type { TaskRow } from '../../../db/task-work.ts';
import type { BodyContext } from '../../../runtime/contract/body-context.ts';
import type { AgentLocation } from '../../spaces/spaces.ts';
import type { AgentTask, Assignment } from '../assignment.ts';
import type { Cost } from '../usage.ts';

/** Names the step on whose behalf something is read or written. Each of its tasks can stand for it. */
export interface StepKey {
  workspace: string;
  runId: string;
  stepId: string;
}

export type TaskKey = StepKey & { id: string };

/** A task that a step has created. */
export type StepTask = TaskRow & StepKey;

export type TaskEnd = { output: unknown } | { error: string };

/** These fields of an assignment are learnt when its program starts. */
export type Amendment = Partial<Pick<Assignment, 'sessionId' | 'centsBefore' | 'folder'>>;

export type SubtaskRequest = { id: string } & Pick<Assignment, 'assignee' | 'harness' | 'prompt'>;

/** A thread stores only the first prompt with a given `key`. */
export type Prompt = Pick<Assignment, 'spaceId' | 'conversationId' | 'prompt'> & { sender: string; key: string };

/** Holds all that agent steps store: tasks, threads, costs and sessions. A node has the database, and a worker asks one. */
export interface TaskStore {
  /** Finds the step's space, thread, folder and mode. */
  join(ctx: BodyContext): Promise<AgentLocation>;
  /** Returns the task's folder on this machine. */
  folderOf(ctx: BodyContext, task: AgentTask): string;
  /** Counts the tasks of all of the step's attempts in one item or round. */
  count(step: StepKey, place: string | undefined): Promise<number>;
  /**
   * Lists the tasks of the step that `step` continues, oldest first. `indexes` limits them to those whose place begins
   * with these items or rounds, where null stands for any.
   */
  listContinued(step: StepKey, continues: string, indexes: (number | null)[] | undefined): Promise<TaskRow[]>;
  /** Lists these tasks and their subtasks, oldest first. */
  listWithSubtasks(step: StepKey, ids: string[]): Promise<TaskRow[]>;
  require(step: StepKey, id: string): Promise<StepTask>;
  /** Takes a task over for a program that is about to start. Returns undefined if the task has ended. */
  claim(task: TaskKey, claim: { claimedBy: string; tokenHash: string }): Promise<TaskRow | undefined>;
  amend(task: AgentTask, fields: Amendment): Promise<void>;
  /** Returns the id of a continued task's session, to the first caller only. */
  takeSession(step: StepKey, id: string): Promise<string | undefined>;
  /** Adds `cost`, which brings the task's cost to `total`. */
  addCost(task: TaskKey, cost: Cost, total: Cost): Promise<void>;
  /** Counts one more refused answer, and returns the new total. */
  countRefusedAnswer(task: StepTask): Promise<number>;
  /** Throws `conflict` if something else has ended the task. */
  end(task: TaskKey, outcome: TaskEnd): Promise<void>;
  /** Resolves when the task has ended, or `signal` has aborted. It never rejects. */
  untilEnded(task: TaskKey, signal: AbortSignal): Promise<void>;
  /** Returns the leader's subtask with this assignee and prompt, adding it if need be, unless the leader has ended. */
  ensureSubtask(leader: AgentTask, wanted: SubtaskRequest): Promise<TaskRow | undefined>;
  storePrompt(step: StepKey, prompt: Prompt): Promise<void>;
  /** Stores a task's answer in its thread, once. It does nothing unless the task is completed. */
  storeReply(task: AgentTask): Promise<void>;
}

export function stepKeyOf({ workspaceId: workspace, runId, stepId }: BodyContext): StepKey {
  return { workspace, runId, stepId };
}
