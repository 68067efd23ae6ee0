import { z } from 'zod';
import { spacesPlugin } from '../../bodies/spaces/plugin.ts';
import { deleteTicket, listTickets, type TicketRow } from '../../bodies/tickets/queries.ts';
import { requireTicket, TicketChanges } from '../../bodies/tickets/tickets.ts';
import { ticketStatuses } from '../../bodies/tickets/values.ts';
import { isForeignKeyViolation } from '../../db/database.ts';
import { RunchartError } from '../../machines/errors.ts';
import { changeAndPublish } from '../../runtime/events/publish.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Ticket, TicketMethods } from '../tickets.ts';
import { parseArgument } from './options.ts';
import { idPage, pageOf } from './paging.ts';

const longText = z.string().max(100_000);
const details = z.strictObject({
  title: z.string().min(1).max(500),
  body: longText.nullish(),
  url: z.string().min(1).max(2000).nullish(),
  repoId: z.string().min(1).nullish(),
  assignee: z.string().min(1).max(200).nullish(),
});
const status = z.enum(ticketStatuses).optional();

export const newTicket = details.extend({ parentId: z.uuid().nullish() });
export const ticketChange = details.partial().extend({ status, error: longText.nullish() });
const page = idPage.extend({ status, parentId: z.uuid().optional() });

export function ticketMethods(node: Node, workspace: string): TicketMethods {
  const { orm } = node.database;
  const { repos } = node.settings.plugins.servicesOf(spacesPlugin);
  const write = async (work: (tickets: TicketChanges) => Promise<TicketRow>): Promise<Ticket> =>
    viewTicket(await changeAndPublish(node, workspace, (change) => work(new TicketChanges(change, workspace))));
  const withRepo = async <Fields extends { repoId?: string | null }>(fields: Fields): Promise<Fields> =>
    fields.repoId ? { ...fields, repoId: (await repos.require(workspace, fields.repoId)).id } : fields;

  return {
    async createTicket(given) {
      const fields = await withRepo(parseArgument(newTicket, given, 'ticket'));
      return write((tickets) => tickets.create(fields));
    },
    getTicket: async (id) => viewTicket(await requireTicket(orm, workspace, id)),
    async listTickets(query) {
      const { limit, ...filter } = parseArgument(page, query ?? {}, 'query');
      const rows = await listTickets(orm, workspace, { ...filter, limit: limit + 1 });
      return pageOf(rows.map(viewTicket), limit, ({ id }) => id);
    },
    async updateTicket(id, given) {
      const fields = await withRepo(parseArgument(ticketChange, given, 'ticket'));
      return write((tickets) => tickets.update(id, fields));
    },
    async deleteTicket(id) {
      await deleteTicket(orm, await requireTicket(orm, workspace, id)).catch((error) => {
        if (!isForeignKeyViolation(error)) throw error;
        throw new RunchartError('conflict', 'This ticket, or one below it, has an orchestration. Delete that first');
      });
    },
  };
}

function viewTicket({ workspace, createdAt, updatedAt, ...ticket }: TicketRow): Ticket {
  return { ...ticket, createdAt: createdAt.toISOString(), updatedAt: updatedAt.toISOString() };
}
