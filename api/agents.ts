import type { Agent, AgentDefinition, Team } from '../bodies/agents/definitions.ts';
import type { Usage } from '../bodies/agents/usage.ts';
import type { TaskStatus } from '../db/values/tasks.ts';
import type { Json } from '../machines/json.ts';
import type { JsonSchema } from '../machines/template/model.ts';
import type { Page, PageQuery } from '../runtime/contract/schemas.ts';

export type { Agent, AgentDefinition, TaskStatus, Team, Usage };

/** A piece of work that a step has handed out. Times are ISO text. */
export interface Task {
  id: string;
  runId: string;
  stepId: string;
  attempt: number;
  /** For a part that a team's leader delegated: the leader's task. */
  parentTaskId: string | null;
  status: TaskStatus;
  /** Whom it is for. This and the next four are null unless the body that created the task gave them. */
  agentId: string | null;
  harness: Agent['harness']['type'] | null;
  spaceId: string | null;
  /** Where the work is, on the engine's host. */
  folder: string | null;
  /** Only in `chat` may it edit. */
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
  /** An id in the engine's options cannot be replaced or deleted. */
  putAgent(agent: AgentDefinition): Promise<Agent>;
  getAgent(id: string): Promise<Agent>;
  /** By id, with those in the engine's options. */
  listAgents(query?: PageQuery): Promise<Page<Agent>>;
  deleteAgent(id: string): Promise<void>;

  putTeam(team: Team): Promise<Team>;
  getTeam(id: string): Promise<Team>;
  listTeams(query?: PageQuery): Promise<Page<Team>>;
  deleteTeam(id: string): Promise<void>;

  getTask(id: string): Promise<Task>;
  /** Newest first. */
  listTasks(filter?: TaskFilter): Promise<Page<Task>>;
  /** Gives an open task, with its token, to the first who asks. `takeOver` takes it from an earlier claimant. */
  claimTask(id: string, options?: { actor?: string; takeOver?: boolean }): Promise<Task & { token: string }>;
  /** Adds what was used since the last report to the totals of an open task, its step and its run. */
  reportUsage(taskId: string, usage: Usage): Promise<Task>;
}
