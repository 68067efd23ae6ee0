import { z } from '@hono/zod-openapi';
import { ticketStatuses } from '../../../bodies/tickets/values.ts';
import { newTicket, ticketChange } from '../../library/tickets.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { anyValue, pageOf, pageQuery } from '../schemas.ts';

const text = z.string();
const maybe = text.nullable();
const status = z.enum(ticketStatuses);

const ticketSchema = z
  .object({
    ...{ id: text, parentId: maybe, title: text, body: maybe, url: maybe, repoId: maybe, assignee: maybe },
    ...{ status, error: maybe, deliverable: anyValue, createdAt: z.iso.datetime(), updatedAt: z.iso.datetime() },
  })
  .openapi('Ticket');

export const ticketRoutes: Route[] = [
  defineRoute({
    operationId: 'listTickets',
    method: 'get',
    path: '/v1/tickets',
    summary: 'List the tickets, newest first',
    scope: 'read',
    query: pageQuery.extend({ status: status.optional(), parentId: text.optional() }),
    responses: { 200: json('A page of tickets', pageOf(ticketSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listTickets(query)),
  }),

  defineRoute({
    operationId: 'createTicket',
    method: 'post',
    path: '/v1/tickets',
    summary: 'Create a ticket',
    scope: 'run',
    body: newTicket,
    responses: { 201: json('The ticket', ticketSchema) },
    handle: async ({ workspace, body }) => Response.json(await workspace.createTicket(body), { status: 201 }),
  }),

  defineRoute({
    operationId: 'getTicket',
    method: 'get',
    path: '/v1/tickets/{id}',
    summary: 'Get a ticket',
    scope: 'read',
    responses: { 200: json('The ticket', ticketSchema) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getTicket(params.id)),
  }),

  defineRoute({
    operationId: 'updateTicket',
    method: 'patch',
    path: '/v1/tickets/{id}',
    summary: 'Edit or assign a ticket, or change its status',
    scope: 'run',
    body: ticketChange,
    responses: { 200: json('The ticket', ticketSchema) },
    handle: async ({ workspace, params, body }) => Response.json(await workspace.updateTicket(params.id, body)),
  }),

  defineRoute({
    operationId: 'deleteTicket',
    method: 'delete',
    path: '/v1/tickets/{id}',
    summary: 'Delete a ticket with its sub-tickets',
    scope: 'admin',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteTicket(params.id);
      return c.body(null, 204);
    },
  }),
];
