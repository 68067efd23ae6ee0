import { z } from 'zod';
import {
  anyValue,
  type DefineOperation,
  defineOperation,
  idPage,
  isForeignKeyViolation,
  lookupId,
  type MethodsOf,
  type PluginHost,
  pageOfBatch,
  pageSchema,
  RunchartError,
  spacesPlugin,
} from '../plugin-api.ts';
import type { Ticket, TicketMethods } from './methods.ts';
import * as queries from './queries.ts';
import { requireTicket, TicketChanges } from './tickets.ts';
import { ticketStatuses } from './values.ts';

const operation: DefineOperation<PluginHost> = defineOperation;

const longText = z.string().max(100_000);
const status = z.enum(ticketStatuses);
const details = z.strictObject({
  title: z.string().min(1).max(500),
  body: longText.nullish(),
  url: z.string().min(1).max(2000).nullish(),
  repoId: z.string().min(1).nullish(),
  assignee: z.string().min(1).max(200).nullish(),
});

const ticketSchema = z
  .object({
    id: z.string(),
    parentId: z.string().nullable(),
    title: z.string(),
    body: z.string().nullable(),
    url: z.string().nullable(),
    repoId: z.string().nullable(),
    assignee: z.string().nullable(),
    status,
    error: z.string().nullable(),
    deliverable: anyValue,
    createdAt: z.iso.datetime(),
    updatedAt: z.iso.datetime(),
  })
  .meta({ id: 'Ticket' });

const listTickets = operation({
  name: 'listTickets',
  summary: 'List the tickets, newest first',
  scope: 'read',
  input: idPage.extend({ status: status.optional(), parentId: z.uuid().optional() }),
  output: pageSchema(ticketSchema),
  async handler({ limit, ...filter }, { service: host, workspace }) {
    const batch = await queries.listTickets(host.database.orm, workspace, { ...filter, limit });
    return pageOfBatch(batch, viewTicket, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/tickets' },
});

const createTicket = operation({
  name: 'createTicket',
  summary: 'Create a ticket',
  scope: 'run',
  input: z.strictObject({ ticket: details.extend({ parentId: z.uuid().nullish() }) }),
  positional: ['ticket'],
  output: ticketSchema,
  async handler({ ticket }, { service: host, workspace }) {
    const fields = await withRepoId(host, workspace, ticket);
    return viewTicket(
      await host.transaction(workspace, (change) => new TicketChanges(change, workspace).create(fields)),
    );
  },
  http: { method: 'post', path: '/v1/tickets', status: 201, bodyField: 'ticket' },
});

const getTicket = operation({
  name: 'getTicket',
  summary: 'Get a ticket',
  scope: 'read',
  input: z.strictObject({ id: lookupId }),
  positional: ['id'],
  output: ticketSchema,
  handler: async ({ id }, { service: host, workspace }) =>
    viewTicket(await requireTicket(host.database.orm, workspace, id)),
  http: { method: 'get', path: '/v1/tickets/{id}' },
});

const updateTicket = operation({
  name: 'updateTicket',
  summary: 'Edit or assign a ticket, or change its status',
  scope: 'run',
  input: z.strictObject({
    id: lookupId,
    ticket: details.partial().extend({ status: status.optional(), error: longText.nullish() }),
  }),
  positional: ['id', 'ticket'],
  output: ticketSchema,
  async handler({ id, ticket }, { service: host, workspace }) {
    const fields = await withRepoId(host, workspace, ticket);
    return viewTicket(
      await host.transaction(workspace, (change) => new TicketChanges(change, workspace).update(id, fields)),
    );
  },
  http: { method: 'patch', path: '/v1/tickets/{id}', bodyField: 'ticket' },
});

const deleteTicket = operation({
  name: 'deleteTicket',
  summary: 'Delete a ticket with its sub-tickets',
  scope: 'admin',
  input: z.strictObject({ id: lookupId }),
  positional: ['id'],
  async handler({ id }, { service: host, workspace }) {
    const { orm } = host.database;
    await queries.deleteTicket(orm, await requireTicket(orm, workspace, id)).catch((error) => {
      if (!isForeignKeyViolation(error)) throw error;
      throw new RunchartError('conflict', 'This ticket, or one below it, has an orchestration. Delete that first');
    });
  },
  http: { method: 'delete', path: '/v1/tickets/{id}' },
});

export const ticketOperations = [listTickets, createTicket, getTicket, updateTicket, deleteTicket];

// The compiler holds the operations to the methods' released types.
true satisfies MethodsOf<typeof ticketOperations> extends TicketMethods ? true : false;

/** A caller may name a repository as `owner/name`, but a ticket stores its id. */
async function withRepoId<Fields extends { repoId?: string | null }>(
  host: PluginHost,
  workspace: string,
  fields: Fields,
): Promise<Fields> {
  if (!fields.repoId) return fields;
  return { ...fields, repoId: (await host.servicesOf(spacesPlugin).repos.require(workspace, fields.repoId)).id };
}

function viewTicket({ workspace, createdAt, updatedAt, ...ticket }: queries.TicketRow): Ticket {
  return { ...ticket, createdAt: createdAt.toISOString(), updatedAt: updatedAt.toISOString() };
}
