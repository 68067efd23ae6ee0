import { z } from 'zod';
import { type Body, defineBody, StepResult } from '../../plugin-api.ts';
import { type Orchestrations, requireKey } from '../orchestrations.ts';
import { orchestrating, subTicketKey } from './orchestration-step.ts';

/**
 * An approval sends this event to the run, with `{key}`, and the run keeps it until the gate waits. It only makes the
 * gate read the record again, so sending it by hand approves nothing.
 */
export const approvalEvent = 'SubTicketApproved';

const config = z.object({ extras: z.object({ key: subTicketKey }) });
type Config = z.infer<typeof config>;

export function awaitApproval(orchestrations: () => Orchestrations): Body {
  const run = orchestrating<Config>(orchestrations, async (ctx, progress) => {
    const { key } = ctx.config.extras;
    requireKey(progress.row, key);
    if (!progress.isApproved(key)) return StepResult.suspendUntilEvent(approvalEvent, { match: { key } });
    await progress.beginSubTicket(key);
    return StepResult.ok();
  });
  return defineBody<Config>({
    description: "Holds a sub-ticket until one of its orchestration's approvals covers its key.",
    config,
    reads: ['orchestration_id'],
    run,
    resume: run,
  });
}
