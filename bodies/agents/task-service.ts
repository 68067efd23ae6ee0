import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { agents, teams } from '../../db/schema/agents.ts';
import { claimTask, findTaskByToken, statusOfTask, type TaskRow } from '../../db/task-work.ts';
import { findTask } from '../../db/tasks.ts';
import { RunchartError } from '../../machines/errors.ts';
import { asText } from '../../machines/json.ts';
import type { PluginHost } from '../../runtime/contract/plugin.ts';
import { spacesPlugin } from '../spaces/plugin.ts';
import type { Spaces } from '../spaces/spaces.ts';
import type { AgentLog } from './agent-log.ts';
import { type AgentTask, needsProgram } from './assignment.ts';
import type { Agent, Team } from './definitions.ts';
import type { McpServers } from './mcp-servers.ts';
import { Roster } from './roster.ts';
import { costOf, type Meter, type Usage } from './usage.ts';

const tokenPrefix = 'rctask_';
/** Any node can end a task, so the task's row is polled to learn of that. */
const pollMs = 250;

const hashOf = (token: string): string => createHash('sha256').update(token).digest('base64url');

/** An agent's MCP calls reach the process that works on its task through this. `AgentProcess` implements it. */
export interface RunningAgent {
  readonly log: AgentLog;
  readonly meter: Meter | undefined;
  touch(): void;
  takeCall(): void;
  answerWith(output: unknown): Promise<void>;
  delegate(subtask: AgentTask): void;
}

/** Hands out one engine's agent tasks, and takes their answers and usage reports. */
export class AgentTaskService {
  readonly host: PluginHost;
  readonly agents: Roster<Agent>;
  readonly teams: Roster<Team>;
  mcpServers: McpServers = {};
  /** The agent programs that this engine is running, by the ids of their tasks. */
  readonly processes = new Map<string, RunningAgent>();
  /** Returns the address at which a local program reaches the MCP server. `api/` owns that server, and sets this. */
  mcpUrl: () => Promise<string> = () => Promise.reject(new Error('This engine has no MCP server'));

  constructor(host: PluginHost) {
    this.host = host;
    this.agents = new Roster(host.database, agents, 'agent');
    this.teams = new Roster(host.database, teams, 'team');
  }

  get spaces(): Spaces {
    return this.host.servicesOf(spacesPlugin).spaces;
  }

  async require(workspace: string, id: string): Promise<TaskRow> {
    const task = /^[\w-]{1,200}$/.test(id) ? await findTask(this.host.database.orm, workspace, id) : undefined;
    if (task?.runId) return task;
    throw new RunchartError('not-found', `There is no task ${JSON.stringify(String(id).slice(0, 200))}`);
  }

  /** Gives the task a new token, unless it has ended or, without `takeOver`, is claimed. */
  async issueToken(
    task: TaskRow | AgentTask,
    claimedBy: string,
    takeOver: boolean,
  ): Promise<{ task: TaskRow; token: string } | undefined> {
    const token = tokenPrefix + randomBytes(32).toString('base64url');
    const claimed = await claimTask(this.host.database.orm, task, { claimedBy, tokenHash: hashOf(token) }, takeOver);
    return claimed && { task: claimed, token };
  }

  /** Claims a task for an external agent or a person. */
  async claim(workspace: string, id: string, by: string, takeOver: boolean): Promise<{ task: TaskRow; token: string }> {
    const task = await this.require(workspace, id);
    if (needsProgram(task)) {
      throw new RunchartError('conflict', `The task "${id}" cannot be claimed: Runchart starts its agent by itself`);
    }
    const claim = await this.issueToken(task, by, takeOver);
    if (claim) return claim;
    const current = await this.require(workspace, id);
    requireOpen(current);
    throw new RunchartError('conflict', `The task "${id}" is claimed by ${current.claimedBy}. takeOver overrides that`);
  }

  /** A token works while its task is open, and after that only while its program winds down and reports its usage. */
  async taskOfToken(token: string): Promise<TaskRow | undefined> {
    const task = token.startsWith(tokenPrefix)
      ? await findTaskByToken(this.host.database.orm, hashOf(token))
      : undefined;
    return task && (task.status === 'open' || this.processes.has(task.id)) ? task : undefined;
  }

  /** Resolves once the usage has been added to the task, its step and its run. */
  async reportUsage(task: TaskRow, usage: Usage): Promise<void> {
    const meter = this.processes.get(task.id)?.meter;
    if (meter) {
      meter.add('reports', usage);
      return meter.settle();
    }
    requireOpen(task);
    const agent = (await this.agents.list(task.workspace)).find(({ id }) => id === task.assignee);
    const cost = costOf(usage, agent?.price);
    if (cost.cents + cost.tokens > 0) await this.host.addTaskCost(task.workspace, task.id, cost);
  }

  /** Ends a task, unless something else has ended it first. */
  async endUnlessEnded(task: TaskRow | AgentTask, outcome: { output: unknown } | { error: string }): Promise<void> {
    await this.host.completeTask(task.workspace, task.id, outcome).catch((error) => {
      if (!(error instanceof RunchartError && error.code === 'conflict')) throw error;
    });
  }

  /** Resolves when the task has ended, or `signal` has aborted. */
  async untilEnded(task: TaskRow | AgentTask, signal: AbortSignal): Promise<void> {
    // An outage counts as "still open", because nothing can end the task while the database is away.
    while (!signal.aborted && (await statusOfTask(this.host.database.orm, task).catch(() => 'open')) === 'open') {
      await sleep(pollMs, undefined, { signal }).catch(() => {});
    }
  }

  /** Stores a prompt in its thread. Calls with the same key store it only once. */
  async storePrompt(
    { workspace, runId, request }: Pick<AgentTask, 'workspace' | 'runId' | 'request'>,
    sender: string,
    key: string,
  ): Promise<void> {
    const { spaceId, conversationId, prompt: content } = request;
    await this.spaces.post(workspace, { spaceId, conversationId, sender, isAgent: true, content, key, runId });
  }

  /** Stores a completed task's answer in its thread, once. */
  async storeReply({ workspace, id, runId, request, status, outcome }: AgentTask): Promise<void> {
    if (status !== 'completed') return;
    const { spaceId, conversationId, assignee: sender } = request;
    const reply = { sender, isAgent: true, content: asText(outcome?.output), key: `reply ${id}` };
    await this.spaces.post(workspace, { spaceId, conversationId, runId, ...reply });
  }
}

export function requireOpen({ id, status }: Pick<TaskRow, 'id' | 'status'>): void {
  if (status !== 'open') throw new RunchartError('conflict', `The task "${id}" has ended: it is ${status}`);
}
