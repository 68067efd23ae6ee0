import { z } from '@hono/zod-openapi';
import type { JsonObject } from '../../../machines/json.ts';
import type { Agent, AgentDefinition, Team } from '../../agents.ts';
import type { Caller } from '../access.ts';
import { RequestError } from '../problem.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { anyObject, pageOf, pageQuery } from '../schemas.ts';

const agentSchema = z
  .object({
    id: z.string(),
    description: z.string().optional(),
    roles: z.array(z.string()),
    harness: z.looseObject({ type: z.enum(['acp', 'command', 'external']) }).describe('In full only for an admin'),
    price: z.union([z.number(), z.object({ input: z.number(), output: z.number() })]).optional(),
  })
  .openapi('Agent');

const teamSchema = z
  .object({ id: z.string(), leader: z.string().optional(), members: z.array(z.string()) })
  .openapi('Team');

const deleted = { 204: { description: 'It is gone' } };

/** A command or its variables may hold a credential. */
function shownTo({ scopes }: Caller, agent: Agent): object {
  return scopes.includes('admin') ? agent : { ...agent, harness: { type: agent.harness.type } };
}

/** The library checks the rest. */
function withId<Item>(body: JsonObject, id: string): Item {
  if (body.id !== undefined && body.id !== id) {
    throw new RequestError('invalid-input', `The body has the id ${JSON.stringify(body.id)}, and the path "${id}"`);
  }
  return { ...body, id } as Item;
}

export const agentRoutes: Route[] = [
  defineRoute({
    operationId: 'listAgents',
    method: 'get',
    path: '/v1/agents',
    summary: 'List the agents',
    scope: 'read',
    query: pageQuery,
    responses: { 200: json('A page, by id', pageOf(agentSchema)) },
    async handle({ workspace, caller, query }) {
      const { items, nextCursor } = await workspace.listAgents(query);
      return Response.json({ items: items.map((agent) => shownTo(caller, agent)), nextCursor });
    },
  }),
  defineRoute({
    operationId: 'getAgent',
    method: 'get',
    path: '/v1/agents/{id}',
    summary: 'Get an agent',
    scope: 'read',
    responses: { 200: json('The agent', agentSchema) },
    handle: async ({ workspace, caller, params }) =>
      Response.json(shownTo(caller, await workspace.getAgent(params.id))),
  }),
  defineRoute({
    operationId: 'putAgent',
    method: 'put',
    path: '/v1/agents/{id}',
    summary: 'Save an agent, given in the form in which it is returned',
    scope: 'admin',
    body: anyObject,
    responses: { 200: json('The agent', agentSchema) },
    handle: async ({ workspace, params, body }) =>
      Response.json(await workspace.putAgent(withId<AgentDefinition>(body, params.id))),
  }),
  defineRoute({
    operationId: 'deleteAgent',
    method: 'delete',
    path: '/v1/agents/{id}',
    summary: 'Delete an agent',
    scope: 'admin',
    responses: deleted,
    handle: ({ c, workspace, params }) => workspace.deleteAgent(params.id).then(() => c.body(null, 204)),
  }),

  defineRoute({
    operationId: 'listTeams',
    method: 'get',
    path: '/v1/teams',
    summary: 'List the teams',
    scope: 'read',
    query: pageQuery,
    responses: { 200: json('A page, by id', pageOf(teamSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listTeams(query)),
  }),
  defineRoute({
    operationId: 'getTeam',
    method: 'get',
    path: '/v1/teams/{id}',
    summary: 'Get a team',
    scope: 'read',
    responses: { 200: json('The team', teamSchema) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getTeam(params.id)),
  }),
  defineRoute({
    operationId: 'putTeam',
    method: 'put',
    path: '/v1/teams/{id}',
    summary: 'Save a team, given in the form in which it is returned',
    scope: 'admin',
    body: anyObject,
    responses: { 200: json('The team', teamSchema) },
    handle: async ({ workspace, params, body }) =>
      Response.json(await workspace.putTeam(withId<Team>(body, params.id))),
  }),
  defineRoute({
    operationId: 'deleteTeam',
    method: 'delete',
    path: '/v1/teams/{id}',
    summary: 'Delete a team',
    scope: 'admin',
    responses: deleted,
    handle: ({ c, workspace, params }) => workspace.deleteTeam(params.id).then(() => c.body(null, 204)),
  }),
];
