import { v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import { agentsPlugin } from '../../bodies/agents/plugin.ts';
import { findAgent, noAgent } from '../../bodies/agents/roster.ts';
import { requireKey } from '../../bodies/orchestration/orchestrations.ts';
import { orchestrationPlugin } from '../../bodies/orchestration/plugin.ts';
import type { Progress } from '../../bodies/orchestration/progress.ts';
import { agentOf, problemsOf, proposalFields, roleNamed } from '../../bodies/orchestration/proposal.ts';
import {
  deleteOrchestration,
  findOrchestration,
  insertOrchestration,
  listOrchestrations,
  type OrchestrationRow,
} from '../../bodies/orchestration/queries.ts';
import { approvalEvent } from '../../bodies/orchestration/steps/await-approval.ts';
import { templateIdOf, templateOf } from '../../bodies/orchestration/template.ts';
import { orchestrationStatuses } from '../../bodies/orchestration/values.ts';
import { spacesPlugin } from '../../bodies/spaces/plugin.ts';
import { requireTicket } from '../../bodies/tickets/tickets.ts';
import { sendMessages } from '../../db/inbox.ts';
import { findHead } from '../../db/templates.ts';
import { RunchartError } from '../../machines/errors.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import type { Signal } from '../../runtime/core/messages.ts';
import { checkName } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';
import { startRun } from '../../runtime/start.ts';
import type { Orchestration, OrchestrationMethods } from '../orchestrations.ts';
import { parseArgument } from './options.ts';
import { idPage, pageOf } from './paging.ts';

export const newProposal = z.strictObject({ ticketId: z.string(), ...proposalFields });
export const approval = z.strictObject({ keys: z.array(z.string().max(200)).min(1).optional() });
const approvalOptions = approval.extend({ actor: z.string().optional() });
const page = idPage.extend({ status: z.enum(orchestrationStatuses).optional(), ticketId: z.uuid().optional() });

export function orchestrationMethods(node: Node, workspace: string): OrchestrationMethods {
  const { catalog, database, settings } = node;
  const { orm } = database;
  const orchestrations = settings.plugins.servicesOf(orchestrationPlugin);
  const { repos } = settings.plugins.servicesOf(spacesPlugin);

  async function getOrchestration(id: string): Promise<Orchestration> {
    const { runId } = await orchestrations.require(workspace, id);
    // A node may have died between ending the run and recording that.
    if (runId) await orchestrations.followRuns(runId);
    return view(await orchestrations.require(workspace, id));
  }

  /** Commits a change together with what its run must be told, so that no crash comes between them. */
  async function changeAndTell(id: string, work: (progress: Progress) => Promise<Signal[]>): Promise<void> {
    const told = await orchestrations.change(workspace, id, async (progress) => {
      await progress.follow();
      const notes = await work(progress);
      const runId = await progress.liveRunId();
      const messages = runId ? notes.map((message) => ({ runId, message })) : [];
      await sendMessages(progress.change.orm, workspace, messages);
      return messages.map((each) => each.runId);
    });
    await node.actors.catchUp(workspace, told);
  }

  return {
    getOrchestration,
    async proposeOrchestration(given) {
      const { ticketId, ...fields } = parseArgument(newProposal, given, 'proposal');
      const problems = problemsOf(fields).slice(0, 20);
      if (problems.length > 0) throw new RunchartError('invalid-input', `Invalid proposal. ${problems.join('. ')}`);
      const ticket = await requireTicket(orm, workspace, ticketId);
      const proposal = { ...fields, repoIds: fields.repoIds ?? (ticket.repoId ? [ticket.repoId] : []) };
      for (const entry of proposal.repoIds) await repos.require(workspace, entry.replace(/@.*/s, ''));
      const id = timeOrderedId();
      // What would refuse its template, such as a bad JSON Schema, is for the proposer to hear and not the approver.
      loadTemplate(templateOf(id, proposal), settings);
      const row = { workspace, id, ticketId, proposal, approvals: [], subTicketIds: [] };
      return view(await insertOrchestration(orm, { ...row, status: 'proposed' }));
    },
    async listOrchestrations(query) {
      const { limit, ...filter } = parseArgument(page, query ?? {}, 'query');
      const rows = await listOrchestrations(orm, workspace, { ...filter, limit: limit + 1 });
      return pageOf(rows.map(view), limit, ({ id }) => id);
    },
    async approveOrchestration(id, given) {
      const options = parseArgument(approvalOptions, given ?? {}, 'approval');
      const actor = options.actor === undefined ? null : checkName(options.actor, 'The actor');
      const row = await orchestrations.require(workspace, id);
      const keys = [...new Set(options.keys ?? row.proposal.subTickets.map(({ key }) => key))];
      for (const key of keys) requireKey(row, key);

      // The run comes first, since its gates hold it. After a crash here the next approval finds it by its key.
      const started = row.status === 'proposed' ? await startTemplate(node, row) : undefined;
      try {
        await changeAndTell(id, async (progress) => {
          const news = await progress.approve(keys, actor, started);
          return news.map((key) => ({ type: 'sent', event: { type: approvalEvent, data: { key } } }));
        });
      } finally {
        if (started) await cancelIfUnwanted(node, row, started);
      }
      return getOrchestration(id);
    },
    async cancelOrchestration(id) {
      await changeAndTell(id, (progress) => progress.cancel().then(() => [{ type: 'calledOff' }]));
      return getOrchestration(id);
    },
    async deleteOrchestration(given) {
      const { id } = await orchestrations.change(workspace, given, async (progress) => {
        await progress.follow();
        if (await progress.liveRunId())
          throw new RunchartError('conflict', 'The orchestration is under way. Cancel it first');
        await deleteOrchestration(progress.change.orm, progress.row);
        return progress.row;
      });
      const templateId = templateIdOf(id);
      if (await findHead(orm, workspace, templateId)) await catalog.change(workspace, templateId, { deleted: true });
    },
  };
}

/** Gives the run's id. With no agent for a role it starts none, since a sub-ticket's failure is tolerated. */
async function startTemplate(node: Node, { workspace, id, ticketId, proposal }: OrchestrationRow): Promise<string> {
  const agents = await node.settings.plugins.servicesOf(agentsPlugin).agents.list(workspace);
  for (const { role } of [...proposal.subTickets, proposal.synthesis]) {
    const agentId = agentOf(roleNamed(proposal, role));
    if (findAgent(agents, agentId)) continue;
    throw new RunchartError(
      'not-configured',
      `The orchestration was not approved. ${noAgent(agents, agentId).message}`,
    );
  }
  const template = await node.catalog.save(workspace, templateOf(id, proposal));
  const request = { input: { orchestration_id: id, ticket_id: ticketId }, dedupKey: id };
  return (await startRun(node, workspace, template.id, request)).run.identity.id;
}

/** The orchestration may have been cancelled meanwhile, or be in the hands of another run. */
async function cancelIfUnwanted(node: Node, { workspace, id }: OrchestrationRow, runId: string): Promise<void> {
  const now = await findOrchestration(node.database.orm, { workspace, id });
  if (now && now.status !== 'cancelled' && (now.runId ?? runId) === runId) return;
  await sendMessages(node.database.orm, workspace, [{ runId, message: { type: 'calledOff' } satisfies Signal }]);
  await node.actors.catchUp(workspace, [runId]);
}

function view({ workspace, proposal, approvals, subTicketIds, failedIn, ...row }: OrchestrationRow): Orchestration {
  const subTickets = proposal.subTickets.map((subTicket, at) => {
    const found = approvals.find(({ key }) => key === subTicket.key);
    return {
      ...subTicket,
      approved: Boolean(found),
      approvedBy: found?.actor ?? null,
      ticketId: subTicketIds[at] ?? null,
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
