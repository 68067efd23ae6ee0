import type { TaskRow } from '../../db/task-work.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import type { AgentLocation } from '../spaces/spaces.ts';
import type { Agent } from './definitions.ts';

/** Describes what an agent is asked to do. It is stored with the task, so its shape is part of the stored format. */
export interface Assignment extends AgentLocation {
  /** In a block, this tells the step's items and rounds apart. It must be the first field, where queries look for it. */
  place?: string;
  /** The agent's id. */
  assignee: string;
  harness: Agent['harness']['type'];
  prompt: string;
  schema?: JsonSchema;
  /** Neither a last message nor stdout counts as its answer. */
  mustSubmit?: true;
  /** Whom the agent may delegate to. */
  members?: { id: string; description?: string }[];
}

export interface AgentTask extends Omit<TaskRow, 'request' | 'runId' | 'stepId'> {
  runId: string;
  stepId: string;
  request: Assignment;
}

/** The task, if it was dispatched to an agent. Any other body may create tasks too. */
export function asAgentTask(task: TaskRow | undefined): AgentTask | undefined {
  const { harness, spaceId, assignee } = task?.request ?? {};
  return harness && spaceId && assignee ? (task as unknown as AgentTask) : undefined;
}

/** Says whether Runchart starts a program or calls a model for a task. Any other task is left for someone to claim. */
export function needsProgram(task: TaskRow | AgentTask): boolean {
  return ['acp', 'command', 'model'].includes(task.request?.harness as string);
}
