import { agents, teams } from '../../db/schema/agents.ts';
import { claimTask, findTaskByToken, type TaskRow } from '../../db/task-work.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { PluginHost } from '../../runtime/contract/plugin.ts';
import { AgentRunner, requireOpen } from './agent-runner.ts';
import { needsProgram } from './assignment.ts';
import type { Agent, Team } from './definitions.ts';
import { Roster } from './roster.ts';
import { DatabaseTaskStore } from './store/database-store.ts';
import type { StepTask } from './store/task-store.ts';
import { hashOfToken, newTaskToken, tokenPrefix } from './task-token.ts';
import { costOf, type Usage } from './usage.ts';

/** Runs a node's agents. It also hands tasks to external agents and people, and takes their usage reports. */
export class AgentTaskService extends AgentRunner {
  readonly host: PluginHost;
  declare readonly store: DatabaseTaskStore;
  declare readonly agents: Roster<Agent>;
  declare readonly teams: Roster<Team>;

  constructor(host: PluginHost) {
    super({
      store: new DatabaseTaskStore(host),
      agents: new Roster<Agent>(host.database, agents, 'agent'),
      teams: new Roster<Team>(host.database, teams, 'team'),
      limits: host.limits,
    });
    this.host = host;
  }

  require(workspace: string, id: string): Promise<StepTask> {
    return this.store.require({ workspace }, id);
  }

  /** Claims a task for an external agent or a person. */
  async claim(workspace: string, id: string, by: string, takeOver: boolean): Promise<{ task: TaskRow; token: string }> {
    const task = await this.require(workspace, id);
    if (needsProgram(task)) {
      throw new RunchartError('conflict', `The task "${id}" cannot be claimed: Runchart starts its agent by itself`);
    }
    const { token, tokenHash } = newTaskToken();
    const claimed = await claimTask(this.host.database.orm, task, { claimedBy: by, tokenHash }, takeOver);
    if (claimed) return { task: claimed, token };
    const current = await this.require(workspace, id);
    requireOpen(current);
    throw new RunchartError('conflict', `The task "${id}" is claimed by ${current.claimedBy}. takeOver overrides that`);
  }

  /** A token works while its task is open, and after that only while its program winds down and reports its usage. */
  async taskOfToken(token: string): Promise<TaskRow | undefined> {
    const task = token.startsWith(tokenPrefix)
      ? await findTaskByToken(this.host.database.orm, hashOfToken(token))
      : undefined;
    return task && (task.status === 'open' || this.processes.has(task.id)) ? task : undefined;
  }

  override async reportUsage(task: StepTask, usage: Usage): Promise<void> {
    if (this.processes.get(task.id)?.meter) return super.reportUsage(task, usage);
    requireOpen(task);
    const agent = (await this.agents.list(task.workspace)).find(({ id }) => id === task.assignee);
    const cost = costOf(usage, agent?.price);
    if (cost.cents + cost.tokens > 0) await this.store.addCost(task, cost);
  }
}
