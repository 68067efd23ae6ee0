import { z } from '@hono/zod-openapi';
import { proposalFields } from '../../../bodies/orchestration/proposal.ts';
import { orchestrationStatuses } from '../../../bodies/orchestration/values.ts';
import { approval, newProposal } from '../../library/orchestrations.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf, pageQuery } from '../schemas.ts';

const text = z.string();
const maybe = text.nullable();
const status = z.enum(orchestrationStatuses);

const subTicket = proposalFields.subTickets.element.extend({
  approved: z.boolean(),
  approvedBy: maybe,
  ticketId: maybe,
});
const orchestrationSchema = z
  .object({
    ...{ id: text, ticketId: text, status, error: maybe, ...proposalFields, subTickets: z.array(subTicket) },
    ...{ runId: maybe, spaceId: maybe, createdAt: z.iso.datetime(), updatedAt: z.iso.datetime() },
  })
  .openapi('Orchestration');
const theOrchestration = json('The orchestration', orchestrationSchema);

export const orchestrationRoutes: Route[] = [
  defineRoute({
    operationId: 'listOrchestrations',
    method: 'get',
    path: '/v1/orchestrations',
    summary: 'List the orchestrations, newest first',
    scope: 'read',
    query: pageQuery.extend({ status: status.optional(), ticketId: text.optional() }),
    responses: { 200: json('A page of orchestrations', pageOf(orchestrationSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listOrchestrations(query)),
  }),

  defineRoute({
    operationId: 'proposeOrchestration',
    method: 'post',
    path: '/v1/orchestrations',
    summary: 'Propose how to split a ticket among agents',
    // A proposal becomes a template, and tells agents on the host what to do.
    scope: 'admin',
    body: newProposal,
    responses: { 201: theOrchestration },
    handle: async ({ workspace, body }) => Response.json(await workspace.proposeOrchestration(body), { status: 201 }),
  }),

  defineRoute({
    operationId: 'getOrchestration',
    method: 'get',
    path: '/v1/orchestrations/{id}',
    summary: 'Get an orchestration',
    scope: 'read',
    responses: { 200: theOrchestration },
    handle: async ({ workspace, params }) => Response.json(await workspace.getOrchestration(params.id)),
  }),

  defineRoute({
    operationId: 'approveOrchestration',
    method: 'post',
    path: '/v1/orchestrations/{id}/approve',
    summary: 'Approve the sub-tickets with these keys, or with {} all of them',
    scope: 'approve',
    body: approval,
    responses: { 200: theOrchestration },
    handle: async ({ workspace, params, body, caller }) =>
      Response.json(await workspace.approveOrchestration(params.id, { ...body, actor: caller.name })),
  }),

  defineRoute({
    operationId: 'cancelOrchestration',
    method: 'post',
    path: '/v1/orchestrations/{id}/cancel',
    summary: 'Cancel an orchestration with its run',
    scope: 'run',
    responses: { 200: theOrchestration },
    handle: async ({ workspace, params }) => Response.json(await workspace.cancelOrchestration(params.id)),
  }),

  defineRoute({
    operationId: 'deleteOrchestration',
    method: 'delete',
    path: '/v1/orchestrations/{id}',
    summary: 'Delete an orchestration that is not under way, and its template',
    scope: 'admin',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteOrchestration(params.id);
      return c.body(null, 204);
    },
  }),
];
