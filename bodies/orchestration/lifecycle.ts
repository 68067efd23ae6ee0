// What callers can do to an orchestration: propose, approve, cancel and delete it.
import { v7 as timeOrderedId } from 'uuid';
import { agentsPlugin, findAgent, noAgent, type PluginHost, RunchartError, spacesPlugin } from '../plugin-api.ts';
import { requireTicket } from '../tickets/index.ts';
import { type Orchestrations, requireKey } from './orchestrations.ts';
import { agentOf, problemsOf, roleNamed } from './proposal.ts';
import { deleteOrchestration, findOrchestration, insertOrchestration, type OrchestrationRow } from './queries.ts';
import { approvalEvent } from './steps/await-approval.ts';
import { templateIdOf, templateOf } from './template.ts';
import type { Proposal } from './values.ts';

export async function propose(
  { host }: Orchestrations,
  workspace: string,
  { ticketId, ...fields }: Proposal & { ticketId: string },
): Promise<OrchestrationRow> {
  const problems = problemsOf(fields).slice(0, 20);
  if (problems.length > 0) throw new RunchartError('invalid-input', `Invalid proposal. ${problems.join('. ')}`);
  const { orm } = host.database;
  const ticket = await requireTicket(orm, workspace, ticketId);
  const proposal = { ...fields, repoIds: fields.repoIds ?? (ticket.repoId ? [ticket.repoId] : []) };
  const { repos } = host.servicesOf(spacesPlugin);
  for (const entry of proposal.repoIds) await repos.require(workspace, entry.replace(/@.*/s, ''));
  const id = timeOrderedId();
  // The proposer, and not the approver, should hear of a fault in the template, such as a bad JSON Schema.
  host.validateTemplate(templateOf(id, proposal));
  return insertOrchestration(orm, {
    workspace,
    id,
    ticketId,
    proposal,
    approvals: [],
    subTicketIds: [],
    status: 'proposed',
  });
}

/** Approves the sub-tickets with these keys, or else all of them. */
export async function approve(
  orchestrations: Orchestrations,
  row: OrchestrationRow,
  givenKeys: string[] | undefined,
  actor: string | null,
): Promise<void> {
  const keys = [...new Set(givenKeys ?? row.proposal.subTickets.map(({ key }) => key))];
  for (const key of keys) requireKey(row, key);

  // The run is started first, and its gates hold it. After a crash here, the next approval finds it by its dedup key.
  const startedRunId =
    row.status === 'proposed' ? await startRun(orchestrations.host, row, actor ?? undefined) : undefined;
  try {
    await orchestrations.change(row.workspace, row.id, async (progress) => {
      await progress.follow();
      const newlyApproved = await progress.approve(keys, actor, startedRunId);
      const runId = await progress.liveRunId();
      if (!runId) return;
      for (const key of newlyApproved) await progress.change.sendToRun(runId, { type: approvalEvent, data: { key } });
    });
  } finally {
    if (startedRunId) await cancelIfUnwanted(orchestrations.host, row, startedRunId);
  }
}

export function cancel(orchestrations: Orchestrations, workspace: string, id: string): Promise<void> {
  return orchestrations.change(workspace, id, async (progress) => {
    await progress.follow();
    await progress.cancel();
    const runId = await progress.liveRunId();
    if (runId) await progress.change.cancelRun(runId);
  });
}

export async function remove(orchestrations: Orchestrations, workspace: string, id: string): Promise<void> {
  const row = await orchestrations.change(workspace, id, async (progress) => {
    await progress.follow();
    if (await progress.liveRunId())
      throw new RunchartError('conflict', 'The orchestration is under way. Cancel it first');
    await deleteOrchestration(progress.change.orm, progress.row);
    return progress.row;
  });
  await orchestrations.host.deleteTemplate(workspace, templateIdOf(row.id)).catch((error) => {
    // An orchestration that was never approved has no template.
    if (!(error instanceof RunchartError && error.code === 'not-found')) throw error;
  });
}

/** Returns the run's id. A missing agent is refused here, because the run would tolerate the sub-ticket's failure. */
async function startRun(
  host: PluginHost,
  { workspace, id, ticketId, proposal }: OrchestrationRow,
  actor: string | undefined,
): Promise<string> {
  const agents = await host.servicesOf(agentsPlugin).agents.list(workspace);
  for (const { role } of [...proposal.subTickets, proposal.synthesis]) {
    const agentId = agentOf(roleNamed(proposal, role));
    if (findAgent(agents, agentId)) continue;
    throw new RunchartError(
      'not-configured',
      `The orchestration was not approved. ${noAgent(agents, agentId).message}`,
    );
  }
  const template = await host.putTemplate(workspace, templateOf(id, proposal));
  return host.startRun(workspace, template.id, {
    input: { orchestration_id: id, ticket_id: ticketId },
    dedupKey: id,
    actor,
  });
}

/** While the run was starting, the orchestration may have been cancelled or taken over by another run. */
async function cancelIfUnwanted(host: PluginHost, { workspace, id }: OrchestrationRow, runId: string): Promise<void> {
  const current = await findOrchestration(host.database.orm, { workspace, id });
  if (current && current.status !== 'cancelled' && (current.runId ?? runId) === runId) return;
  await host.transaction(workspace, (change) => change.cancelRun(runId));
}
