import type { Change, Json } from '../plugin-api.ts';
import { hasEnded, RunchartError } from '../plugin-api.ts';
import type { TicketStatus } from '../tickets/index.ts';
import { lockTicket, TicketChanges, type TicketFields } from '../tickets/index.ts';
import { findRunStanding, type OrchestrationRow, updateOrchestration } from './queries.ts';
import type { OrchestrationStatus } from './values.ts';

const underway: OrchestrationStatus[] = ['approved', 'executing', 'synthesizing'];

/** One orchestration within a transaction that has locked it. Every change of its status, and of its tickets', is here. */
export class Progress {
  row: OrchestrationRow;
  readonly change: Change;

  constructor(change: Change, row: OrchestrationRow) {
    this.change = change;
    this.row = row;
  }

  /** Its run, unless that has ended or is gone. */
  async liveRunId(): Promise<string | null> {
    return (await this.#goesOn(this.row.runId)) ? this.row.runId : null;
  }

  /** Gives the keys that were not approved before. The first approval makes the tickets, and takes the run that was started. */
  async approve(keys: readonly string[], actor: string | null, startedRunId: string | undefined): Promise<string[]> {
    const { status, approvals, proposal, ticketId } = this.row;
    const news = keys.filter((key) => !this.isApproved(key));
    if (status === 'cancelled') throw this.#refusal('is cancelled');
    if (news.length === 0) return [];
    if (status === 'failed') throw this.#refusal('has failed. Retry its run before you approve more');
    if (status === 'completed') throw this.#refusal('is completed');
    await this.#save({ approvals: [...approvals, ...news.map((key) => ({ key, actor }))] });
    if (status !== 'proposed') return news;

    const { repoId } = await this.#tickets.update(ticketId, { status: 'in_progress' });
    const subTicketIds: string[] = [];
    for (const { title, body } of proposal.subTickets) {
      // With an assignee it would publish TicketAssigned, and another template would do its work too.
      subTicketIds.push((await this.#tickets.create({ parentId: ticketId, title, body, repoId })).id);
    }
    await this.#save({ status: 'approved', subTicketIds, runId: (await this.liveRunId()) ?? startedRunId });
    return news;
  }

  isApproved(key: string): boolean {
    return this.row.approvals.some((approval) => approval.key === key);
  }

  /** Lets a run work on it. A fork, or a new run, takes over from one that has ended. */
  async admit(runId: string, spaceId: string | undefined): Promise<void> {
    if (this.row.status === 'completed') return;
    if (this.row.status === 'cancelled') throw this.#refusal('is cancelled');
    const live = await this.liveRunId();
    if (live !== runId) {
      if (live) throw this.#refusal(`is being carried out by the run ${live}`);
      if (!(await this.#goesOn(runId))) throw this.#refusal('takes nothing from a run that has ended');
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

  /** Gives false if it has been delivered before. */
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
    // The plan is given up, and not the ticket.
    await this.#updateTicket(ticketId, { status: 'open' }, ['in_progress', 'failed']);
  }

  /** Takes over the end of its run, or a retry. */
  async follow(): Promise<void> {
    const { workspace, status, failedIn, runId, ticketId } = this.row;
    const run = runId ? await findRunStanding(this.change.orm, workspace, runId) : undefined;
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

  async #goesOn(runId: string | null): Promise<boolean> {
    const run = runId && (await findRunStanding(this.change.orm, this.row.workspace, runId));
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
