import { z } from 'zod';
import { asText, type Body, defineBody, isObject, StepResult } from '../../plugin-api.ts';
import { type Orchestrations, requireKey } from '../orchestrations.ts';
import { orchestrating, resultOf, subTicketKey } from './orchestration-step.ts';

const config = z.object({
  extras: z.object({
    key: subTicketKey,
    stepId: z.string().min(1).describe("The step that worked on it, whose error becomes the ticket's."),
  }),
});

export const closeSubTicket = (orchestrations: () => Orchestrations): Body =>
  defineBody<z.infer<typeof config>>({
    description: "Marks a sub-ticket's ticket done, with out_<key> as its deliverable, or failed if there is none.",
    config,
    reads: ['orchestration_id'],
    run: orchestrating(orchestrations, async (ctx, progress) => {
      const { key, stepId } = ctx.config.extras;
      requireKey(progress.row, key);
      const [deliverable, errors] = [resultOf(ctx, key), ctx.state._stepErrors];
      const error = (isObject(errors) && asText(errors[stepId])) || 'Its agent gave no result';
      await progress.updateSubTicket(
        key,
        deliverable === undefined ? { status: 'failed', error, deliverable: null } : { status: 'done', deliverable },
      );
      return StepResult.ok();
    }),
  });
