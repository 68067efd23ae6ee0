import { z } from 'zod';
import type { Json } from '../../plugin-api.ts';
import { type Body, defineBody, findSpace, postWithin, readValue, StepResult } from '../../plugin-api.ts';
import type { Orchestrations } from '../orchestrations.ts';
import { orchestrating } from './orchestration-step.ts';

const something = z.custom<Json>((value) => value !== '').describe("the synthesis's answer");

export const persistDeliverable = (orchestrations: () => Orchestrations): Body =>
  defineBody({
    description: 'Gives the deliverable to the parent ticket and the space, once, and completes the orchestration.',
    config: z.object({ extras: z.object({}) }),
    reads: ['orchestration_id', 'deliverable'],
    endsRun: true,
    run: orchestrating(orchestrations, async (ctx, progress) => {
      const deliverable = readValue(ctx, 'deliverable', something);
      if (!(await progress.deliver(deliverable))) {
        ctx.log('The orchestration has been delivered before, so nothing changes');
        return StepResult.terminal();
      }
      const { workspace, spaceId } = progress.row;
      const space = spaceId && (await findSpace(progress.change.orm, { workspace, spaceId }));
      const content = typeof deliverable === 'string' ? deliverable : JSON.stringify(deliverable, null, 2);
      const message = { sender: 'orchestration', isAgent: true, content, runId: ctx.runId };
      if (space) await postWithin(progress.change, space, message);
      else ctx.log('The orchestration has no space, so only its ticket has the deliverable');
      return StepResult.terminal();
    }),
  });
