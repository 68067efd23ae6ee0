import { agentsPlugin, definePlugin, spacesPlugin } from '../plugin-api.ts';
import { ticketsPlugin } from '../tickets/index.ts';
import { orchestrationOperations } from './operations.ts';
import { Orchestrations } from './orchestrations.ts';
import { awaitApproval } from './steps/await-approval.ts';
import { closeSubTicket } from './steps/close-sub-ticket.ts';
import { markPhase } from './steps/mark-phase.ts';
import { persistDeliverable } from './steps/persist-deliverable.ts';
import { orchestrations } from './tables.ts';

const gateBody = 'orchestration.awaitApproval';

export const orchestrationPlugin = definePlugin<Orchestrations, unknown, typeof orchestrationOperations>({
  name: 'orchestration',
  requires: [agentsPlugin, spacesPlugin, ticketsPlugin],
  tables: [orchestrations],
  bodies: (orchestrations) => ({
    [gateBody]: awaitApproval(orchestrations),
    'orchestration.closeSubTicket': closeSubTicket(orchestrations),
    'orchestration.markPhase': markPhase(orchestrations),
    'orchestration.persistDeliverable': persistDeliverable(orchestrations),
  }),
  operations: orchestrationOperations,
  open(host) {
    const services = new Orchestrations(host);
    return {
      services,
      start: () => services.followRuns(),
      runEndedOrRetried: ({ id, bodyKeys }) => (bodyKeys.includes(gateBody) ? services.followRuns(id) : undefined),
    };
  },
});
