import { z } from 'zod';
import {
  checkName,
  type DefineOperation,
  defineOperation,
  idPage,
  lookupId,
  type MethodsOf,
  pageOfBatch,
  pageSchema,
} from '../plugin-api.ts';
import { approve, cancel, propose, remove } from './lifecycle.ts';
import type { Orchestration, OrchestrationMethods } from './methods.ts';
import type { Orchestrations } from './orchestrations.ts';
import { proposalFields } from './proposal.ts';
import * as queries from './queries.ts';
import { orchestrationStatuses } from './values.ts';

const operation: DefineOperation<Orchestrations> = defineOperation;

const byId = z.strictObject({ id: lookupId });
const status = z.enum(orchestrationStatuses);
const textOrNull = z.string().nullable();
const orchestrationSchema = z
  .object({
    id: z.string(),
    ticketId: z.string(),
    status,
    error: textOrNull,
    ...proposalFields,
    subTickets: z.array(
      proposalFields.subTickets.element.extend({ approved: z.boolean(), approvedBy: textOrNull, ticketId: textOrNull }),
    ),
    runId: textOrNull,
    spaceId: textOrNull,
    createdAt: z.iso.datetime(),
    updatedAt: z.iso.datetime(),
  })
  .meta({ id: 'Orchestration' });

const listOrchestrations = operation({
  name: 'listOrchestrations',
  summary: 'List the orchestrations, newest first',
  scope: 'read',
  input: idPage.extend({ status: status.optional(), ticketId: z.uuid().optional() }),
  output: pageSchema(orchestrationSchema),
  async handler({ limit, ...filter }, { service, workspace }) {
    const batch = await queries.listOrchestrations(service.host.database.orm, workspace, {
      ...filter,
      limit,
    });
    return pageOfBatch(batch, view, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/orchestrations' },
});

const proposeOrchestration = operation({
  name: 'proposeOrchestration',
  summary: 'Propose how to split a ticket among agents',
  // A proposal becomes a template, and tells agents on the host what to do.
  scope: 'admin',
  input: z.strictObject({ proposal: z.strictObject({ ticketId: z.string(), ...proposalFields }) }),
  positional: ['proposal'],
  output: orchestrationSchema,
  handler: async ({ proposal }, { service, workspace }) => view(await propose(service, workspace, proposal)),
  http: { method: 'post', path: '/v1/orchestrations', status: 201, bodyField: 'proposal' },
});

const getOrchestration = operation({
  name: 'getOrchestration',
  summary: 'Get an orchestration',
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: orchestrationSchema,
  handler: ({ id }, { service, workspace }) => viewCurrent(service, workspace, id),
  http: { method: 'get', path: '/v1/orchestrations/{id}' },
});

const approveOrchestration = operation({
  name: 'approveOrchestration',
  summary: 'Approve the sub-tickets with these keys, or with {} all of them',
  scope: 'approve',
  input: byId.extend({ keys: z.array(z.string().max(200)).min(1).optional(), actor: z.string().optional() }),
  positional: ['id'],
  output: orchestrationSchema,
  async handler({ id, keys, actor }, { service, workspace }) {
    const approver = actor === undefined ? null : checkName(actor, 'The actor');
    await approve(service, await service.require(workspace, id), keys, approver);
    return viewCurrent(service, workspace, id);
  },
  http: { method: 'post', path: '/v1/orchestrations/{id}/approve', callerField: 'actor' },
});

const cancelOrchestration = operation({
  name: 'cancelOrchestration',
  summary: 'Cancel an orchestration with its run',
  scope: 'run',
  input: byId,
  positional: ['id'],
  output: orchestrationSchema,
  async handler({ id }, { service, workspace }) {
    await cancel(service, workspace, id);
    return viewCurrent(service, workspace, id);
  },
  http: { method: 'post', path: '/v1/orchestrations/{id}/cancel' },
});

const deleteOrchestration = operation({
  name: 'deleteOrchestration',
  summary: 'Delete an orchestration that is not under way, and its template',
  scope: 'admin',
  input: byId,
  positional: ['id'],
  handler: ({ id }, { service, workspace }) => remove(service, workspace, id),
  http: { method: 'delete', path: '/v1/orchestrations/{id}' },
});

export const orchestrationOperations = [
  listOrchestrations,
  proposeOrchestration,
  getOrchestration,
  approveOrchestration,
  cancelOrchestration,
  deleteOrchestration,
];

// The compiler holds the operations to the methods' released types.
true satisfies MethodsOf<typeof orchestrationOperations> extends OrchestrationMethods ? true : false;

async function viewCurrent(orchestrations: Orchestrations, workspace: string, id: string): Promise<Orchestration> {
  const { runId } = await orchestrations.require(workspace, id);
  // A node may have died between ending the run and recording that.
  if (runId) await orchestrations.followRuns(runId);
  return view(await orchestrations.require(workspace, id));
}

function view({
  workspace,
  proposal,
  approvals,
  subTicketIds,
  failedIn,
  ...row
}: queries.OrchestrationRow): Orchestration {
  const subTickets = proposal.subTickets.map((subTicket, index) => {
    const approval = approvals.find(({ key }) => key === subTicket.key);
    return {
      ...subTicket,
      approved: Boolean(approval),
      approvedBy: approval?.actor ?? null,
      ticketId: subTicketIds[index] ?? null,
    };
  });
  return {
    ...row,
    ...proposal,
    subTickets,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}
