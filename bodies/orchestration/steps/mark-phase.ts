import { z } from 'zod';
import { type Body, defineBody, StepResult } from '../../plugin-api.ts';
import type { Orchestrations } from '../orchestrations.ts';
import { outputKeyOf } from '../proposal.ts';
import { orchestrating, resultOf } from './orchestration-step.ts';

export const markPhase = (orchestrations: () => Orchestrations): Body =>
  defineBody({
    description: 'Puts {failed: true, key} in the place of each missing out_<key>, and moves on to synthesizing.',
    config: z.object({ extras: z.object({}) }),
    reads: ['orchestration_id'],
    writes: ['failed_inputs'],
    run: orchestrating(orchestrations, async (ctx, progress) => {
      await progress.beginSynthesis();
      const keys = progress.row.proposal.subTickets.map(({ key }) => key);
      const failed = keys.filter((key) => resultOf(ctx, key) === undefined);
      const standIns = Object.fromEntries(failed.map((key) => [outputKeyOf(key), { failed: true, key }]));
      return StepResult.ok({ mutatedState: { ...standIns, failed_inputs: failed } });
    }),
  });
