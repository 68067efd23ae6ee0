import { v7 as timeOrderedId } from 'uuid';
import type { Change, Orm } from '../plugin-api.ts';
import { RunchartError, requireRecord } from '../plugin-api.ts';
import { eventsOf } from './events.ts';
import { findTicket, insertTicket, lockTicket, type TicketFields, type TicketRow, updateTicket } from './queries.ts';

export function requireTicket(orm: Orm, workspace: string, id: string): Promise<TicketRow> {
  return requireRecord('ticket', id, () => findTicket(orm, { workspace, id }));
}

/** Changes a workspace's tickets within one transaction, and publishes the events of each change. */
export class TicketChanges {
  readonly #change: Change;
  readonly #workspace: string;
  readonly #runId: string | undefined;

  /** `runId` names the run that brings the changes about. */
  constructor(change: Change, workspace: string, runId?: string) {
    this.#change = change;
    this.#workspace = workspace;
    this.#runId = runId;
  }

  async create(fields: TicketFields & { title: string }): Promise<TicketRow> {
    if (fields.parentId) await this.lock(fields.parentId);
    const ticket = { ...fields, workspace: this.#workspace, id: timeOrderedId(), status: 'open' as const };
    return this.#publish(undefined, await insertTicket(this.#change.orm, ticket));
  }

  async update(id: string, fields: TicketFields): Promise<TicketRow> {
    const before = await this.lock(id);
    const failed = (fields.status ?? before.status) === 'failed';
    if (fields.error && !failed) throw new RunchartError('invalid-input', 'Only a failed ticket has an error');
    const changed = failed ? fields : { ...fields, error: null };
    return this.#publish(before, await updateTicket(this.#change.orm, before, changed));
  }

  lock(id: string): Promise<TicketRow> {
    return requireRecord('ticket', id, () => lockTicket(this.#change.orm, { workspace: this.#workspace, id }));
  }

  async #publish(before: TicketRow | undefined, after: TicketRow): Promise<TicketRow> {
    for (const event of eventsOf(before, after)) await this.#change.publish(event, { runId: this.#runId });
    return after;
  }
}
