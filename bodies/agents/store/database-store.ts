import { setTimeout as sleep } from 'node:timers/promises';
import type { Orm } from '../../../db/database.ts';
import type { TaskRow } from '../../../db/task-work.ts';
import * as db from '../../../db/task-work.ts';
import { findTask } from '../../../db/tasks.ts';
import { RunchartError } from '../../../machines/errors.ts';
import { asText, type JsonObject, toJson } from '../../../machines/json.ts';
import type { BodyContext } from '../../../runtime/contract/body-context.ts';
import type { PluginHost } from '../../../runtime/contract/plugin.ts';
import { spacesPlugin } from '../../spaces/plugin.ts';
import type { AgentLocation, Spaces } from '../../spaces/spaces.ts';
import type { AgentTask, Assignment } from '../assignment.ts';
import type { Cost } from '../usage.ts';
import type {
  Amendment,
  Prompt,
  StepKey,
  StepTask,
  SubtaskRequest,
  TaskEnd,
  TaskKey,
  TaskStore,
} from './task-store.ts';

/** Any node can end a task, so the task's row is polled to learn of that. */
const pollMs = 250;

/** Keeps agents' tasks in the engine's database. */
export class DatabaseTaskStore implements TaskStore {
  readonly #host: PluginHost;

  constructor(host: PluginHost) {
    this.#host = host;
  }

  get #orm(): Orm {
    return this.#host.database.orm;
  }

  get #spaces(): Spaces {
    return this.#host.servicesOf(spacesPlugin).spaces;
  }

  join(ctx: BodyContext): Promise<AgentLocation> {
    return this.#spaces.join(ctx);
  }

  folderOf(_: BodyContext, task: AgentTask): string {
    return task.request.folder;
  }

  count({ workspace, runId, stepId }: StepKey, place: string | undefined): Promise<number> {
    return db.countTasksOfStep(this.#orm, { workspace, runId, stepId, place });
  }

  listContinued(step: StepKey, continues: string, indexes: (number | null)[] | undefined): Promise<TaskRow[]> {
    const places = indexes && `^${indexes.map((index) => index ?? '[0-9]+').join('[.]')}([.]|$)`;
    return db.tasksOfStep(this.#orm, { ...step, stepId: continues }, places);
  }

  listWithSubtasks({ workspace }: StepKey, ids: string[]): Promise<TaskRow[]> {
    return db.tasksWithSubtasks(this.#orm, workspace, ids);
  }

  async require({ workspace }: Pick<StepKey, 'workspace'>, id: string): Promise<StepTask> {
    const task = /^[\w-]{1,200}$/.test(id) ? await findTask(this.#orm, workspace, id) : undefined;
    if (task?.runId) return task as StepTask;
    throw new RunchartError('not-found', `There is no task ${JSON.stringify(String(id).slice(0, 200))}`);
  }

  claim(task: TaskKey, claim: { claimedBy: string; tokenHash: string }): Promise<TaskRow | undefined> {
    return db.claimTask(this.#orm, task, claim, true);
  }

  amend(task: AgentTask, fields: Amendment): Promise<void> {
    return db.amendRequest(this.#orm, task, fields);
  }

  takeSession({ workspace }: StepKey, id: string): Promise<string | undefined> {
    return this.#host.database.transaction((orm) => db.takeSession(orm, { workspace, id }));
  }

  addCost({ workspace, id }: TaskKey, cost: Cost): Promise<void> {
    return this.#host.addTaskCost(workspace, id, cost);
  }

  countRefusedAnswer(task: TaskKey): Promise<number> {
    return db.countRefusedAnswer(this.#orm, task);
  }

  end({ workspace, id }: TaskKey, outcome: TaskEnd): Promise<void> {
    return this.#host.completeTask(workspace, id, outcome);
  }

  async untilEnded(task: TaskKey, signal: AbortSignal): Promise<void> {
    // An outage counts as "still open", because nothing can end the task while the database is away.
    while (!signal.aborted && (await db.statusOfTask(this.#orm, task).catch(() => 'open')) === 'open') {
      await sleep(pollMs, undefined, { signal }).catch(() => {});
    }
  }

  async ensureSubtask(leader: AgentTask, { id, ...wanted }: SubtaskRequest): Promise<TaskRow | undefined> {
    const { spaceId, conversationId, folder, mode, tools } = leader.request;
    const assignment: Assignment = { spaceId, conversationId, folder, mode, tools, ...wanted };
    const request = toJson(assignment, 'task', this.#host.limits) as JsonObject;
    const subtask = { id, assignee: wanted.assignee, request };
    return this.#host.database.transaction((orm) => db.ensureSubtask(orm, leader, subtask));
  }

  async storePrompt({ workspace, runId }: StepKey, { prompt: content, ...message }: Prompt): Promise<void> {
    await this.#spaces.post(workspace, { ...message, isAgent: true, content, runId });
  }

  async storeReply({ workspace, id, runId, request, status, outcome }: AgentTask): Promise<void> {
    if (status !== 'completed') return;
    const { spaceId, conversationId, assignee: sender } = request;
    const reply = { sender, isAgent: true, content: asText(outcome?.output), key: `reply ${id}` };
    await this.#spaces.post(workspace, { spaceId, conversationId, runId, ...reply });
  }
}
