import type { TaskRow } from '../../db/task-work.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Limits } from '../../machines/limits.ts';
import type { AgentLog } from './agent-log.ts';
import type { AgentTask } from './assignment.ts';
import type { Agent, Team } from './definitions.ts';
import type { McpServers } from './mcp-servers.ts';
import type { Definitions } from './roster.ts';
import type { StepTask, TaskEnd, TaskKey, TaskStore } from './store/task-store.ts';
import type { Meter, Usage } from './usage.ts';

/** An agent's MCP calls reach the process that works on its task through this. `AgentProcess` implements it. */
export interface RunningAgent {
  readonly task: AgentTask;
  /** This is the hash of the program's token, once it has one. */
  readonly tokenHash: string | undefined;
  readonly log: AgentLog;
  readonly meter: Meter | undefined;
  touch(): void;
  takeCall(): void;
  answerWith(output: unknown): Promise<void>;
  delegate(subtask: AgentTask): void;
}

/** Holds what agent steps need of the machine that executes them, which is a node or a worker. */
export class AgentRunner {
  /** The agent programs that are running here, by the ids of their tasks. */
  readonly processes = new Map<string, RunningAgent>();
  readonly store: TaskStore;
  readonly agents: Definitions<Agent>;
  readonly teams: Definitions<Team>;
  readonly limits: Limits;
  mcpServers: McpServers = {};
  /** Returns the address at which a task's program reaches the MCP server. `api/` owns that server, and sets this. */
  mcpUrl: (task: AgentTask) => Promise<string> = () => Promise.reject(new Error('This engine has no MCP server'));

  constructor({ store, agents, teams, limits }: Pick<AgentRunner, 'store' | 'agents' | 'teams' | 'limits'>) {
    this.store = store;
    this.agents = agents;
    this.teams = teams;
    this.limits = limits;
  }

  /** Resolves once the usage has been added to the task, its step and its run. */
  async reportUsage(task: StepTask, usage: Usage): Promise<void> {
    const meter = this.processes.get(task.id)?.meter;
    if (!meter) throw new RunchartError('conflict', `The program for the task "${task.id}" has ended`);
    meter.add('reports', usage);
    await meter.settle();
  }

  /** Ends a task, unless something else has ended it first. */
  async endUnlessEnded(task: TaskKey, outcome: TaskEnd): Promise<void> {
    await this.store.end(task, outcome).catch((error) => {
      if (!(error instanceof RunchartError && error.code === 'conflict')) throw error;
    });
  }
}

export function requireOpen({ id, status }: Pick<TaskRow, 'id' | 'status'>): void {
  if (status !== 'open') throw new RunchartError('conflict', `The task "${id}" has ended: it is ${status}`);
}
