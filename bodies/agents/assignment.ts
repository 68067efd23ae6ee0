import type { TaskRow } from '../../db/task-work.ts';
import type { JsonSchema, ToolLimits } from '../../machines/template/model.ts';
import type { AgentLocation } from '../spaces/spaces.ts';
import type { Agent } from './definitions.ts';

/** These are the fields of a step that not every harness can honour. */
export interface StepSettings {
  model?: string;
  tools?: ToolLimits;
  mcpServers?: string[];
}

/** Describes what an agent is asked to do. It is stored with the task, so its shape is part of the stored format. */
export interface Assignment extends AgentLocation, StepSettings {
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
  /** It goes on with the conversation of the task that has this id. */
  continues?: string;
  /** The agent keeps the conversation under this id. It is removed when a later task takes the session over. */
  sessionId?: string;
  /** The session had cost this much when the task loaded it. */
  centsBefore?: number;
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
