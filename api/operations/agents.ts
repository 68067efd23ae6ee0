// The operations on a workspace's agents and teams.
import { z } from 'zod';
import { type Agent, agentSchema, teamSchema } from '../../bodies/agents/definitions.ts';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import type { Caller } from '../../runtime/contract/caller.ts';
import { type DefineOperation, defineOperation } from '../../runtime/contract/operation.ts';
import { anyObject, badCursor, type Page, pageOf, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import { isName } from '../../runtime/names.ts';
import { byId } from './define.ts';
import { putById } from './put-by-id.ts';

const operation: DefineOperation<AgentTaskService> = defineOperation;

const namePage = pageQuery(z.string().refine(isName, badCursor));

const agentOutput = z
  .object({
    id: z.string(),
    description: z.string().optional(),
    roles: z.array(z.string()),
    harness: z.looseObject({ type: z.enum(['acp', 'command', 'external']) }).describe('In full only for an admin'),
    price: z.union([z.number(), z.object({ input: z.number(), output: z.number() })]).optional(),
  })
  .meta({ id: 'Agent' });

const teamOutput = z
  .object({ id: z.string(), leader: z.string().optional(), members: z.array(z.string()) })
  .meta({ id: 'Team' });

const listAgents = operation({
  name: 'listAgents',
  summary: 'List the agents, by id',
  scope: 'read',
  input: namePage,
  output: pageSchema(agentOutput),
  handler: async (query, { service, workspace }) => pageById(await service.agents.list(workspace), query),
  http: {
    method: 'get',
    path: '/v1/agents',
    async serve({ input, run, caller }) {
      const { items, nextCursor } = await run(input);
      return Response.json({ items: items.map((agent) => agentForCaller(caller, agent)), nextCursor });
    },
  },
});

const getAgent = operation({
  name: 'getAgent',
  summary: 'Get an agent',
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: agentOutput,
  handler: ({ id }, { service, workspace }) => service.agents.require(workspace, id),
  http: {
    method: 'get',
    path: '/v1/agents/{id}',
    serve: async ({ input, run, caller }) => Response.json(agentForCaller(caller, await run(input))),
  },
});

const putAgent = operation({
  name: 'putAgent',
  summary: 'Save an agent, given in the form in which it is returned',
  scope: 'admin',
  input: z.strictObject({ agent: agentSchema }),
  positional: ['agent'],
  output: agentOutput,
  async handler({ agent }, { service, workspace }) {
    await service.agents.put(workspace, agent);
    return agent;
  },
  http: putById('/v1/agents/{id}', 'agent', anyObject),
});

const deleteAgent = operation({
  name: 'deleteAgent',
  summary: 'Delete an agent',
  scope: 'admin',
  input: byId,
  positional: ['id'],
  handler: ({ id }, { service, workspace }) => service.agents.delete(workspace, id),
  http: { method: 'delete', path: '/v1/agents/{id}' },
});

const listTeams = operation({
  name: 'listTeams',
  summary: 'List the teams, by id',
  scope: 'read',
  input: namePage,
  output: pageSchema(teamOutput),
  handler: async (query, { service, workspace }) => pageById(await service.teams.list(workspace), query),
  http: { method: 'get', path: '/v1/teams' },
});

const getTeam = operation({
  name: 'getTeam',
  summary: 'Get a team',
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: teamOutput,
  handler: ({ id }, { service, workspace }) => service.teams.require(workspace, id),
  http: { method: 'get', path: '/v1/teams/{id}' },
});

const putTeam = operation({
  name: 'putTeam',
  summary: 'Save a team, given in the form in which it is returned',
  scope: 'admin',
  input: z.strictObject({ team: teamSchema }),
  positional: ['team'],
  output: teamOutput,
  async handler({ team }, { service, workspace }) {
    await service.teams.put(workspace, team);
    return team;
  },
  http: putById('/v1/teams/{id}', 'team', anyObject),
});

const deleteTeam = operation({
  name: 'deleteTeam',
  summary: 'Delete a team',
  scope: 'admin',
  input: byId,
  positional: ['id'],
  handler: ({ id }, { service, workspace }) => service.teams.delete(workspace, id),
  http: { method: 'delete', path: '/v1/teams/{id}' },
});

export const agentOperations = [listAgents, getAgent, putAgent, deleteAgent, listTeams, getTeam, putTeam, deleteTeam];

function pageById<Item extends { id: string }>(
  sorted: Item[],
  { limit, cursor = '' }: z.output<typeof namePage>,
): Page<Item> {
  const following = sorted.filter(({ id }) => id > cursor);
  return pageOf(following, limit, ({ id }) => id);
}

/** Only an admin is sent the whole harness, because its command or its variables may hold a credential. */
function agentForCaller({ scopes }: Caller, agent: Agent): object {
  return scopes.includes('admin') ? agent : { ...agent, harness: { type: agent.harness.type } };
}
