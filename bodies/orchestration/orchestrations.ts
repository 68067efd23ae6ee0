import type { PluginHost, Spaces } from '../plugin-api.ts';
import { RunchartError, requireRecord, spacesPlugin } from '../plugin-api.ts';
import { Progress } from './progress.ts';
import { findOrchestration, findOutOfStep, lockOrchestration, type OrchestrationRow } from './queries.ts';

/** The way to the orchestrations' records. */
export class Orchestrations {
  readonly spaces: Spaces;
  readonly host: PluginHost;

  constructor(host: PluginHost) {
    this.spaces = host.servicesOf(spacesPlugin).spaces;
    this.host = host;
  }

  require(workspace: string, id: string): Promise<OrchestrationRow> {
    return requireRecord('orchestration', id, () => findOrchestration(this.host.database.orm, { workspace, id }));
  }

  /** A transaction that has the orchestration to itself. */
  change<Result>(workspace: string, id: string, work: (progress: Progress) => Promise<Result>): Promise<Result> {
    return this.host.transaction(workspace, async (change) => {
      const row = await requireRecord('orchestration', id, () => lockOrchestration(change.orm, { workspace, id }));
      return work(new Progress(change, row));
    });
  }

  /** Brings this run's orchestration, or else every one, into step with its run. */
  async followRuns(runId?: string): Promise<void> {
    for (const { workspace, id } of await findOutOfStep(this.host.database.orm, runId)) {
      await this.change(workspace, id, (progress) => progress.follow());
    }
  }
}

export function requireKey({ proposal }: OrchestrationRow, key: string): void {
  const keys = proposal.subTickets.map((subTicket) => subTicket.key);
  if (keys.includes(key)) return;
  throw new RunchartError(
    'invalid-input',
    `The orchestration has no sub-ticket "${key}" (there are: ${keys.join(', ')})`,
  );
}
