import type { Change, Json } from '../plugin-api.ts';
import { hasEnded, RunchartError } from '../plugin-api.ts';
import type { TicketStatus } from '../tickets/index.ts';
import { lockTicket, TicketChanges, type TicketFields } from '../tickets/index.ts';
import { findRunState, type OrchestrationRow, updateOrchestration } from './queries.ts';
import type { OrchestrationStatus } from './values.ts';

const underway: OrchestrationStatus[] = ['approved', 'executing', 'synthesizing'];

/** Makes every change to the status of one orchestration and its tickets, within a transaction that has locked it. */
export class Progress {
  row: OrchestrationRow;
  readonly change: Change;

  constructor(change: Change, row: OrchestrationRow) {
    this.change = change;
    this.row = row;
  }

  /** Returns the id of the orchestration's run, unless that run has ended or is gone. */
  async liveRunId(): Promise<string | null> {
    return (await this.#isRunLive(this.row.runId)) ? this.row.runId : null;
  }

  /**
   * Returns the newly approved keys. The first approval creates the sub-tickets and records the run that was started.
   */
  async approve(keys: readonly string[], actor: string | null, startedRunId: string | undefined): Promise<string[]> {
    const { status, approvals, proposal, ticketId } = this.row;
    const newKeys = keys.filter((key) => !this.isApproved(key));
    if (status === 'cancelled') throw this.#refusal('is cancelled');
    if (newKeys.length === 0) return [];
    if (status === 'failed') throw this.#refusal('has failed. Retry its run before you approve more');
    if (status === 'completed') throw this.#refusal('is completed');
    await this.#save({ approvals: [...approvals, ...newKeys.map((key) => ({ key, actor }))] });
    if (status !== 'proposed') return newKeys;

    const { repoId } = await this.#tickets.update(ticketId, { status: 'in_progress' });
    const subTicketIds: string[] = [];
    for (const { title, body } of proposal.subTickets) {
      // An assignee would publish TicketAssigned, and another template would then do the same work.
      subTicketIds.push((await this.#tickets.create({ parentId: ticketId, title, body, repoId })).id);
    }
    await this.#save({ status: 'approved', subTicketIds, runId: (await this.liveRunId()) ?? startedRunId });
    return newKeys;
  }

  isApproved(key: string): boolean {
    return this.row.approvals.some((approval) => approval.key === key);
  }

  /** Lets a run work on the orchestration. A fork, or a new run, takes over from a run that has ended. */
  async admit(runId: string, spaceId: string | undefined): Promise<void> {
    if (this.row.status === 'completed') return;
    if (this.row.status === 'cancelled') throw this.#refusal('is cancelled');
    const live = await this.liveRunId();
    if (live !== runId) {
      if (live) throw this.#refusal(`is being carried out by the run ${live}`);
      if (!(await this.#isRunLive(runId))) throw this.#refusal('takes nothing from a run that has ended');
      await this.#save({ runId });
    }
    if (spaceId && spaceId !== this.row.spaceId) await this.#save({ spaceId });
    if (this.row.status === 'failed') await this.follow();
  }

  async beginSubTicket(key: string): Promise<void> {
    if (this.row.status === 'completed') return;
    if (this.row.status !== 'executing') await this.#save({ status: 'executing' });
    await this.updateSubTicket(key, { status: 'in_progress' });
  }

  async updateSubTicket(key: string, fields: TicketFields): Promise<void> {
    const { status, proposal, subTicketIds } = this.row;
    const id = subTicketIds[proposal.subTickets.findIndex((subTicket) => subTicket.key === key)];
    if (id && status !== 'completed') await this.#updateTicket(id, fields);
  }

  async beginSynthesis(): Promise<void> {
    this.#requireApproval();
    if (this.row.status !== 'completed') await this.#save({ status: 'synthesizing' });
  }

  /** Stores the deliverable. It returns false if one was stored before. */
  async deliver(deliverable: Json): Promise<boolean> {
    this.#requireApproval();
    if (this.row.status === 'completed') return false;
    await this.#save({ status: 'completed' });
    await this.#tickets.update(this.row.ticketId, { status: 'done', deliverable });
    return true;
  }

  async cancel(): Promise<void> {
    const { status, ticketId, subTicketIds } = this.row;
    if (status === 'completed') throw this.#refusal('is completed');
    if (status === 'cancelled') return;
    await this.#save({ status: 'cancelled', error: null, failedIn: null });
    if (status === 'proposed') return;
    for (const id of subTicketIds) await this.#updateTicket(id, { status: 'cancelled' }, ['open', 'in_progress']);
    // Only the plan is given up, so the ticket is reopened.
    await this.#updateTicket(ticketId, { status: 'open' }, ['in_progress', 'failed']);
  }

  /** Updates the status after the run has ended or has been retried. */
  async follow(): Promise<void> {
    const { workspace, status, failedIn, runId, ticketId } = this.row;
    const run = runId ? await findRunState(this.change.orm, workspace, runId) : undefined;
    if (run && !hasEnded(run.status)) {
      if (!failedIn) return;
      await this.#save({ status: failedIn, error: null, failedIn: null });
      return this.#updateTicket(ticketId, { status: 'in_progress' }, ['failed']);
    }
    if (!underway.includes(status)) return;
    if (run?.status === 'cancelled') return this.cancel();
    const error = run?.error ?? 'Its run ended with no deliverable';
    await this.#save({ status: 'failed', error, failedIn: status });
    await this.#updateTicket(ticketId, { status: 'failed', error }, ['open', 'in_progress']);
  }

  async #isRunLive(runId: string | null): Promise<boolean> {
    const run = runId && (await findRunState(this.change.orm, this.row.workspace, runId));
    return run ? !hasEnded(run.status) : false;
  }

  get #tickets(): TicketChanges {
    return new TicketChanges(this.change, this.row.workspace, this.row.runId ?? undefined);
  }

  /** A person may have deleted the ticket, or given it a status that is not among `from`. */
  async #updateTicket(id: string, fields: TicketFields, from?: TicketStatus[]): Promise<void> {
    const ticket = await lockTicket(this.change.orm, { workspace: this.row.workspace, id });
    if (ticket && (from?.includes(ticket.status) ?? true)) await this.#tickets.update(id, fields);
  }

  async #save(fields: Partial<OrchestrationRow>): Promise<void> {
    this.row = await updateOrchestration(this.change.orm, this.row, fields);
  }

  #requireApproval(): void {
    if (this.row.status === 'proposed') throw this.#refusal('has not been approved');
  }

  #refusal(predicate: string): RunchartError {
    return new RunchartError('conflict', `The orchestration ${this.row.id} ${predicate}`);
  }
}
