import { z } from 'zod';
import type { Assignment } from '../../bodies/agents/assignment.ts';
import { agentSchema, teamSchema } from '../../bodies/agents/definitions.ts';
import { agentsPlugin } from '../../bodies/agents/plugin.ts';
import type { Roster } from '../../bodies/agents/roster.ts';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { usageSchema } from '../../bodies/agents/usage.ts';
import { listTasks, type TaskRow } from '../../db/task-work.ts';
import { taskStatuses } from '../../db/values/tasks.ts';
import { isName, isRunId } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { AgentMethods, Task } from '../agents.ts';
import type { Page, PageQuery } from '../engine.ts';
import { parseArgument } from './options.ts';
import { badCursor, pageLimit, pageOf } from './paging.ts';

const name = z.string().refine(isName, 'Expected 1 to 200 characters with no control character');
const pageQuery = z.strictObject({ limit: pageLimit, cursor: z.string().refine(isName, badCursor).optional() });
const taskFilter = pageQuery.extend({
  status: z.enum(taskStatuses).optional(),
  agentId: name.optional(),
  runId: z.string().refine(isRunId, "Expected a run's id").optional(),
});
const claimOptions = z.strictObject({ actor: name.default('unnamed'), takeOver: z.boolean().default(false) });

export function agentMethods(node: Node, workspace: string): AgentMethods {
  const service = node.settings.plugins.servicesOf(agentsPlugin);
  const put = async <Item extends { id: string }>(roster: Roster<Item>, item: Item): Promise<Item> => {
    await roster.put(workspace, item);
    return item;
  };
  const list = async <Item extends { id: string }>(roster: Roster<Item>, query?: PageQuery): Promise<Page<Item>> => {
    const { limit, cursor = '' } = parseArgument(pageQuery, query ?? {}, 'query');
    const following = (await roster.list(workspace)).filter(({ id }) => id > cursor);
    return pageOf(following, limit, ({ id }) => id);
  };

  return {
    putAgent: (agent) => put(service.agents, parseArgument(agentSchema, agent, 'agent')),
    getAgent: (id) => service.agents.require(workspace, id),
    listAgents: (query) => list(service.agents, query),
    deleteAgent: (id) => service.agents.delete(workspace, id),
    putTeam: (team) => put(service.teams, parseArgument(teamSchema, team, 'team')),
    getTeam: (id) => service.teams.require(workspace, id),
    listTeams: (query) => list(service.teams, query),
    deleteTeam: (id) => service.teams.delete(workspace, id),
    ...taskMethods(service, workspace),
  };
}

export function taskMethods(
  service: AgentTaskService,
  workspace: string,
): Pick<AgentMethods, 'getTask' | 'listTasks' | 'claimTask' | 'reportUsage'> {
  const getTask = async (id: string): Promise<Task> => viewTask(await service.require(workspace, id));
  return {
    getTask,
    async listTasks(filter) {
      const { limit, cursor, agentId, ...rest } = parseArgument(taskFilter, filter ?? {}, 'filter');
      const query = { ...rest, assignee: agentId, before: cursor, limit: limit + 1 };
      return pageOf(
        (await listTasks(service.host.database.orm, workspace, query)).map(viewTask),
        limit,
        ({ id }) => id,
      );
    },
    async claimTask(id, options) {
      const { actor, takeOver } = parseArgument(claimOptions, options ?? {}, 'options');
      const { task, token } = await service.claim(workspace, id, actor, takeOver);
      return { ...viewTask(task), token };
    },
    async reportUsage(id, usage) {
      await service.reportUsage(await service.require(workspace, id), parseArgument(usageSchema, usage, 'usage'));
      return getTask(id);
    },
  };
}

export function viewTask(row: TaskRow): Task {
  const { id, status, claimedBy, costCents, tokens, outcome } = row;
  const request = (row.request ?? {}) as Partial<Assignment>;
  const { harness = null, spaceId = null, folder = null, mode = null, prompt = null, schema = null } = request;
  return {
    ...{ id, runId: row.runId ?? '', stepId: row.stepId ?? '', attempt: row.attempt ?? 1, parentTaskId: row.parentId },
    ...{ status, agentId: row.assignee, harness, spaceId, folder, mode, prompt, schema, claimedBy },
    ...{ output: outcome?.output ?? null, error: outcome?.error ?? null, costCents, tokens },
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  };
}
