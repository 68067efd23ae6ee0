import type { PluginHost, Spaces } from '../plugin-api.ts';
import { RunchartError, requireRecord, spacesPlugin } from '../plugin-api.ts';
import { Progress } from './progress.ts';
import { findOrchestration, findOutdated, lockOrchestration, type OrchestrationRow } from './queries.ts';

/** Reads and changes the orchestrations. It is the plugin's service. */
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

  /** Runs `work` in a transaction that has locked the orchestration. */
  change<Result>(workspace: string, id: string, work: (progress: Progress) => Promise<Result>): Promise<Result> {
    return this.host.transaction(workspace, async (change) => {
      const row = await requireRecord('orchestration', id, () => lockOrchestration(change.orm, { workspace, id }));
      return work(new Progress(change, row));
    });
  }

  /** Updates the status of this run's orchestration, or else of every one, to match its run. */
  async followRuns(runId?: string): Promise<void> {
    for (const { workspace, id } of await findOutdated(this.host.database.orm, runId)) {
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
