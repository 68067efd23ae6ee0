import type { Agent, AgentDefinition, McpServerDefinition, Team } from '../bodies/agents/definitions.ts';
import type { Usage } from '../bodies/agents/usage.ts';
import type { TaskStatus } from '../db/values/tasks.ts';
import type { Json } from '../machines/json.ts';
import type { JsonSchema } from '../machines/template/model.ts';
import type { Page, PageQuery } from '../runtime/contract/schemas.ts';

export type { Agent, AgentDefinition, McpServerDefinition, TaskStatus, Team, Usage };

/** A piece of work that a step has handed out. Times are ISO text. */
export interface Task {
  id: string;
  runId: string;
  stepId: string;
  attempt: number;
  /** If a team's leader delegated this task, this is the id of the leader's task. */
  parentTaskId: string | null;
  status: TaskStatus;
  /** The agent that the task is for. This field and the next four are null unless the creating body set them. */
  agentId: string | null;
  harness: Agent['harness']['type'] | null;
  spaceId: string | null;
  /** The folder to work in, on the engine's host. */
  folder: string | null;
  /** The agent may edit files only in the mode `chat`. */
  mode: 'chat' | 'plan' | 'review' | null;
  prompt: string | null;
  schema: JsonSchema | null;
  claimedBy: string | null;
  output: Json;
  error: string | null;
  costCents: number;
  tokens: number;
  createdAt: string;
  finishedAt: string | null;
}

export interface TaskFilter extends PageQuery {
  status?: TaskStatus;
  agentId?: string;
  runId?: string;
}

/** A workspace's agents, its teams and their tasks. */
export interface AgentMethods {
  /** Saves an agent. One that is defined in the engine's options cannot be replaced or deleted. */
  putAgent(agent: AgentDefinition): Promise<Agent>;
  getAgent(id: string): Promise<Agent>;
  /** Lists the agents by id, including those in the engine's options. */
  listAgents(query?: PageQuery): Promise<Page<Agent>>;
  deleteAgent(id: string): Promise<void>;

  putTeam(team: Team): Promise<Team>;
  getTeam(id: string): Promise<Team>;
  listTeams(query?: PageQuery): Promise<Page<Team>>;
  deleteTeam(id: string): Promise<void>;

  getTask(id: string): Promise<Task>;
  /** Lists tasks, newest first. */
  listTasks(filter?: TaskFilter): Promise<Page<Task>>;
  /** Gives an open task, with its token, to the first who asks. `takeOver` takes it from an earlier claimant. */
  claimTask(id: string, options?: { actor?: string; takeOver?: boolean }): Promise<Task & { token: string }>;
  /** Adds what was used since the last report to the totals of an open task, its step and its run. */
  reportUsage(taskId: string, usage: Usage): Promise<Task>;
}
